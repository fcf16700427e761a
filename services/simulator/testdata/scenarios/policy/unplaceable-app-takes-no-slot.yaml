# An app that fits no node does not block the app limit.
config:
  queues: [{name: a, maxRunningApps: 1}]
nodes:
  - {name: n, count: 1, resources: {cpu: 10}}
apps:
  - {name: b, queue: root.a, requests: [{count: 1, resources: {cpu: 11}}]}
  - {name: a, queue: root.a, at: 1s, requests: [{count: 1, resources: {cpu: 1}, duration: 1m}]}
until: 1h
expect:
  apps: {a: {state: finished}}
