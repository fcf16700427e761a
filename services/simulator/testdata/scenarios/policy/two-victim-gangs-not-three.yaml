# A gang needs two gangs, not three.
config:
  queues: [{name: a}, {name: b, guarantee: 100%}]
nodes:
  - {name: n, count: 6, resources: {cpu: 4}}
apps:
  - {name: lo, queue: root.a, count: 3, requests: [{count: 2, resources: {cpu: 4}, gang: true}]}
  - {name: hi, queue: root.b, at: 1m, requests: [{count: 3, resources: {cpu: 4}, gang: true}]}
until: 1h
expect:
  apps: {lo: {preempted: 4}, hi: {running: 3}}
