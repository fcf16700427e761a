# A lower max in grace: no futile kill.
config:
  queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]
nodes:
  - {name: n, count: 1, resources: {cpu: 10}}
apps:
  - {name: a, queue: root.a, requests: [{count: 10, resources: {cpu: 1}}]}
  - {name: b, queue: root.b, at: 1m, requests: [{count: 10, resources: {cpu: 1}}]}
events:
  - {at: 80s, config: {queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 20%, max: 20%}]}}
until: 1h
expect:
  total: {preempted: 2}
  apps: {b: {running: 2}}
