# b can get only the 40 cpu that are free, which three users cannot split evenly. None is given a start that the user limit takes back.
config:
  preemption: {scope: guarantee}
  queues: [{name: a}, {name: b}]
nodes:
  - {name: n, count: 10, resources: {cpu: 20}}
apps:
  - {name: old, queue: root.a, requests: [{count: 160, resources: {cpu: 1}}]}
  - {name: first, queue: root.b, user: u0, at: 30h1m, requests: [{count: 300, resources: {cpu: 1}, duration: 200s}]}
  - {name: second, queue: root.b, user: u1, at: 30h4m, requests: [{count: 300, resources: {cpu: 1}, duration: 237s}]}
  - {name: third, queue: root.b, user: u2, at: 30h7m, requests: [{count: 300, resources: {cpu: 1}, duration: 274s}]}
until: 36h
expect: # only a newcomer has cause to take: the second falls from 20 to 13 for the third
  apps: {old: {preempted: 0}, second: {preempted: [0, 7]}, third: {preempted: 0, finished: 300}}
