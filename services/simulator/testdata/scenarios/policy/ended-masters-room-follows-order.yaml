# The room of an ended master goes to the queue below its guarantee.
config:
  queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]
nodes:
  - {name: n, count: 1, resources: {cpu: 4}}
apps:
  - {name: b0, queue: root.b, master: {cpu: 1}, requests: [{count: 1, resources: {cpu: 1}, duration: 60s}]}
  - {name: a, queue: root.a, requests: [{count: 9, resources: {cpu: 1}}]}
  - {name: b, queue: root.b, at: 50s, requests: [{count: 2, resources: {cpu: 1}}]}
until: 2m
expect:
  apps: {b: {running: 2}}
  total: {preempted: 0}
