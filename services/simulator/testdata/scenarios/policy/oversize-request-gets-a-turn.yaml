# Whole-node task among five busy queues on four nodes.
config:
  queues: [{name: d, template: {}}]
nodes:
  - {name: n, count: 4, resources: {cpu: 8}}
apps:
  - {name: sa, queue: root.d.a, requests: [{count: 2000, resources: {cpu: 1}, duration: 50s}]}
  - {name: sb, queue: root.d.b, requests: [{count: 2000, resources: {cpu: 1}, duration: 57s}]}
  - {name: sc, queue: root.d.c, requests: [{count: 2000, resources: {cpu: 1}, duration: 64s}]}
  - {name: sd, queue: root.d.d, requests: [{count: 2000, resources: {cpu: 1}, duration: 71s}]}
  - {name: big, queue: root.d.e, at: 32s, requests: [{count: 1, resources: {cpu: 8}, duration: 1m}]}
until: 1h
expect:
  apps: {big: {state: finished}}
