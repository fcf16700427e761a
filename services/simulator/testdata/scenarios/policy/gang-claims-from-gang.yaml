# A guaranteed gang takes from a gang that fills the cluster.
config:
  queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]
nodes:
  - {name: n, count: 4, resources: {cpu: 4}}
apps:
  - {name: lo, queue: root.a, requests: [{count: 4, resources: {cpu: 4}, gang: true}]}
  - {name: hi, queue: root.b, at: 1m, requests: [{count: 2, resources: {cpu: 4}, gang: true}]}
until: 1h
expect:
  apps: {hi: {running: 2}, lo: {preempted: 4}}
