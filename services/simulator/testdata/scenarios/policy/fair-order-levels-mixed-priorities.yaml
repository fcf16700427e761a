# Priority may not take a user below the user limit. Fair order still levels the applications, whatever their priority.
config:
  queues: [{name: a, order: fair, minUserPercent: 100}]
nodes:
  - {name: n, count: 1, resources: {cpu: 4}}
apps:
  - {name: first, queue: root.a, user: ada, requests: [{count: 4, resources: {cpu: 1}}]}
  - {name: urgent, queue: root.a, user: ben, priority: 5, at: 1m, requests: [{count: 1, resources: {cpu: 1}}]}
  - {name: equal, queue: root.a, user: ben, at: 1m, requests: [{count: 1, resources: {cpu: 1}}]}
until: 10m
expect:
  apps: {first: {preempted: 2}, urgent: {running: 1}, equal: {running: 1, preempted: 0}}
