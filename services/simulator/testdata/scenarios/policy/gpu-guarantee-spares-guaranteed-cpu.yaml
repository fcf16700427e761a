# One GPU does not buy the cpu guaranteed to another.
config:
  queues: [{name: a, guarantee: {cpu: 48}}, {name: b, guarantee: {gpu: 8}}]
nodes:
  - {name: n, count: 2, resources: {cpu: 32, gpu: 4}}
apps:
  - {name: a, queue: root.a, requests: [{count: 64, resources: {cpu: 1}}]}
  - {name: b, queue: root.b, at: 1m, requests: [{count: 8, resources: {cpu: 8, gpu: 1}}]}
until: 1h
expect:
  apps: {a: {running: 48}, b: {running: 2}}
