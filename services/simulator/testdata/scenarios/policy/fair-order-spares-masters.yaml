# A whole application must not go to level a difference of one container.
config:
  queues: [{name: a, order: fair}]
nodes:
  - {name: n, count: 1, resources: {cpu: 30}}
apps:
  - {name: m, queue: root.a, master: {cpu: 4}, requests: [{count: 14, resources: {cpu: 1}}]}
  - {name: big, queue: root.a, at: 1s, requests: [{count: 9, resources: {cpu: 4}}]}
until: 1h
expect:
  apps: {m: {running: [9, 15], preempted: [0, 4]}}
