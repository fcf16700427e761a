# A node of a gang plan is lost: no futile kill.
config:
  queues: [{name: a}, {name: b, guarantee: 100%}]
nodes:
  - {name: n, count: 3, resources: {cpu: 4}}
apps:
  - {name: a, queue: root.a, requests: [{count: 12, resources: {cpu: 1}}]}
  - {name: b, queue: root.b, at: 1m, requests: [{count: 3, resources: {cpu: 4}, gang: true}]}
events:
  - {at: 80s, removeNode: n-1}
until: 1h
expect:
  total: {preempted: 0}
  apps: {a: {running: 8}}
