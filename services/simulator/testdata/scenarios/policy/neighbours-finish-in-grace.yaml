# Two of four victims can be spared once two neighbours finish.
config:
  queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]
nodes:
  - {name: n, count: 1, resources: {cpu: 8}}
apps:
  - {name: short, queue: root.a, priority: 5, requests: [{count: 2, resources: {cpu: 1}, duration: 80s}]}
  - {name: long, queue: root.a, at: 1s, requests: [{count: 6, resources: {cpu: 1}}]}
  - {name: b, queue: root.b, at: 1m, requests: [{count: 1, resources: {cpu: 4}}]}
until: 1h
expect:
  total: {preempted: 2}
  apps: {b: {running: 1}, long: {running: 4}}
