# A large master is not starved by small ones.
config:
  queues: [{name: a, maxMasterPercent: 25}]
nodes:
  - {name: n, count: 4, resources: {cpu: 4}}
apps:
  - {name: s, queue: root.a, count: 300, every: 5s, master: {cpu: 1}, requests: [{count: 1, resources: {cpu: 1}, duration: 60s}]}
  - {name: big, queue: root.a, at: 12s, master: {cpu: 4}, requests: [{count: 1, resources: {cpu: 1}, duration: 1m}]}
until: 10m
expect:
  apps: {big: {state: finished}}
