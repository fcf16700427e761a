# Demand that a parent GPU max forbids does not dilute cpu.
config:
  queues: [{name: p, max: {gpu: 2}, queues: [{name: a}, {name: d}]}, {name: b}, {name: c}]
nodes:
  - {name: n, count: 1, resources: {cpu: 26, gpu: 20}}
apps:
  - {name: a, queue: root.p.a, requests: [{count: 50, resources: {cpu: 1, gpu: 1}}]}
  - {name: d, queue: root.p.d, requests: [{count: 50, resources: {cpu: 1, gpu: 1}}]}
  - {name: b, queue: root.b, at: 1s, requests: [{count: 50, resources: {cpu: 1}}]}
  - {name: c, queue: root.c, at: 1m, requests: [{count: 50, resources: {cpu: 1}}]}
until: 1h
expect:
  apps: {b: {running: 12}, c: {running: 12}}
