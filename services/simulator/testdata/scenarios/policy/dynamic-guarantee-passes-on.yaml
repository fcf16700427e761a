# A freed guarantee passes on.
config:
  preemption: {scope: guarantee}
  queues: [{name: d, guarantee: 60%, template: {guarantee: {cpu: 3}}}, {name: s, guarantee: 40%}]
nodes:
  - {name: n, count: 1, resources: {cpu: 10}}
apps:
  - {name: s, queue: root.s, requests: [{count: 20, resources: {cpu: 1}}]}
  - {name: x, queue: root.d.x, at: 1m, requests: [{count: 9, resources: {cpu: 1}}]}
  - {name: y, queue: root.d.y, at: 2m, requests: [{count: 9, resources: {cpu: 1}}]}
  - {name: z, queue: root.d.z, at: 3m, requests: [{count: 9, resources: {cpu: 1}}]}
events:
  - {at: 10m, killApp: x}
until: 1h
expect:
  apps: {y: {running: 3}, z: {running: 3}, s: {running: 4}}
