# A guarantee of GPUs alone is delivered though cpu is short too, even with scope guarantee.
config:
  preemption: {scope: guarantee}
  queues: [{name: a}, {name: b, guarantee: {gpu: 8}}]
nodes:
  - {name: n, count: 2, resources: {cpu: 32, gpu: 4}}
apps:
  - {name: a, queue: root.a, requests: [{count: 8, resources: {cpu: 8, gpu: 1}}]}
  - {name: b, queue: root.b, at: 1m, requests: [{count: 8, resources: {cpu: 8, gpu: 1}}]}
until: 1h
expect:
  apps: {b: {running: 8}}
