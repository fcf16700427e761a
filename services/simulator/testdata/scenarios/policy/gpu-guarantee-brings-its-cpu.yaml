# A guarantee of GPUs extends to the cpu that it takes to use them.
config:
  queues: [{name: a, weight: 4}, {name: b, guarantee: {gpu: 8}}]
nodes:
  - {name: n, count: 2, resources: {cpu: 32, gpu: 4}}
apps:
  - {name: a, queue: root.a, requests: [{count: 64, resources: {cpu: 1}}]}
  - {name: b, queue: root.b, at: 1m, requests: [{count: 8, resources: {cpu: 2, gpu: 1}}]}
until: 1h
expect:
  apps: {b: {running: 8}}
