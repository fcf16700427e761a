# user-limit comes before queue-max.
config:
  queues: [{name: a, guarantee: 50%, max: 50%, userLimitFactor: 1}]
nodes:
  - {name: n, count: 1, resources: {cpu: 10}}
apps:
  - {name: a, queue: root.a, requests: [{count: 20, resources: {cpu: 1}}]}
until: 1h
expect:
  apps: {a: {waitingFor: user-limit}}
