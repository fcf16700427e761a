# Singles are put back once a large victim must go.
config:
  queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]
nodes:
  - {name: n, count: 1, resources: {cpu: 8}}
apps:
  - {name: big, queue: root.a, requests: [{count: 1, resources: {cpu: 6}}]}
  - {name: sm, queue: root.a, at: 1s, requests: [{count: 2, resources: {cpu: 1}}]}
  - {name: b, queue: root.b, at: 1m, requests: [{count: 4, resources: {cpu: 1}}]}
until: 1h
expect:
  apps: {b: {running: 4}, big: {preempted: 1}, sm: {preempted: 0}}
