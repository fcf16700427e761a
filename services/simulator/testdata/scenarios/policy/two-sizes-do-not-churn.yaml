# Steady streams of two sizes: nothing is started only to be preempted.
config:
  queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]
nodes:
  - {name: n, count: 2, resources: {cpu: 8}}
apps:
  - {name: a, queue: root.a, requests: [{count: 100, resources: {cpu: 3}, duration: 170s}]}
  - {name: b, queue: root.b, requests: [{count: 200, resources: {cpu: 1}, duration: 230s}]}
until: 19h
expect:
  total: {state: finished, preempted: [0, 5]}
