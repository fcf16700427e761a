# Thrift keeps b at about half its entitlement. Its users share what it has by order, and not by taking each start from one another.
config:
  queues: [{name: a}, {name: b, minUserPercent: 50}]
nodes:
  - {name: n, count: 10, resources: {cpu: 20}}
apps:
  - {name: old, queue: root.a, requests: [{count: 160, resources: {cpu: 1}, timeLimit: 50h}]}
  - {name: first, queue: root.b, user: u0, at: 30h1m, requests: [{count: 300, resources: {cpu: 1}, duration: 200s}]}
  - {name: second, queue: root.b, user: u1, at: 30h4m, requests: [{count: 300, resources: {cpu: 1}, duration: 237s}]}
  - {name: third, queue: root.b, user: u2, at: 30h7m, requests: [{count: 300, resources: {cpu: 1}, duration: 274s}]}
until: 36h
expect: # b holds 53, so one of the first two is above the user limit when the third comes
  apps: {first: {preempted: 0}, second: {preempted: [0, 1]}, third: {preempted: 0, finished: 300}}
