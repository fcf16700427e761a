# A max on root limits the queues together, and they share what it allows.
config:
  max: 50%
  queues: [{name: a}, {name: b}]
nodes: [{name: n, count: 2, resources: {cpu: 8, memory: 32Gi}}]
apps:
  - {name: first, queue: root.a, requests: [{count: 16, resources: {cpu: 1, memory: 1Gi}}]}
  - {name: second, at: 10s, queue: root.b, requests: [{count: 16, resources: {cpu: 1, memory: 1Gi}}]}
until: 5m
expect:
  apps: {first: {running: 4, preempted: 4}, second: {running: 4}}
