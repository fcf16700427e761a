# A hold under a parent max, preemption on.
config:
  queues: [{name: p, max: {cpu: 4}, queues: [{name: a}, {name: b}]}]
nodes:
  - {name: n, count: 4, resources: {cpu: 4}}
apps:
  - {name: s, queue: root.p.a, count: 300, every: 5s, requests: [{count: 1, resources: {cpu: 1}, duration: 60s}]}
  - {name: big, queue: root.p.b, at: 32s, requests: [{count: 1, resources: {cpu: 4}, duration: 1m}]}
until: 4m
expect:
  apps: {big: {state: finished}}
  total: {preempted: 0}
