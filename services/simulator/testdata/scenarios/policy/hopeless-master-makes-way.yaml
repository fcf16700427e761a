# An application whose master and task can never fit together does not hang a finite one.
config:
  queues: [{name: a}]
nodes:
  - {name: n, count: 1, resources: {cpu: 4}}
apps:
  - {name: g, queue: root.a, master: {cpu: 1}, requests: [{count: 1, resources: {cpu: 4}, duration: 1m}]}
  - {name: s, queue: root.a, at: 1m, requests: [{count: 1, resources: {cpu: 4}, duration: 1m}]}
until: 10h
expect:
  apps: {s: {state: finished}}
