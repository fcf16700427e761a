# Two users of a queue arrive five seconds apart.
config:
  queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]
nodes:
  - {name: n, count: 1, resources: {cpu: 12}}
apps:
  - {name: a, queue: root.a, requests: [{count: 20, resources: {cpu: 1}}]}
  - {name: x, queue: root.b, at: 60s, user: x, requests: [{count: 20, resources: {cpu: 1}}]}
  - {name: y, queue: root.b, at: 65s, user: y, requests: [{count: 20, resources: {cpu: 1}}]}
until: 1h
expect:
  apps: {x: {running: 3, preempted: 0}, y: {running: 3}, a: {preempted: 6}}
