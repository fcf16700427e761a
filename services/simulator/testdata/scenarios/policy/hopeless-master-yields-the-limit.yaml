# Masters whose tasks fit no node fill the master limit. One makes way, though tasks run elsewhere for good.
config:
  queues: [{name: a, maxMasterPercent: 25}, {name: b}]
nodes:
  - {name: n, count: 2, resources: {cpu: 4}}
apps:
  - {name: service, queue: root.b, requests: [{count: 1, resources: {cpu: 1}}]}
  - {name: older, queue: root.a, master: {cpu: 1}, requests: [{count: 1, resources: {cpu: 16}, duration: 1m}]}
  - {name: newer, queue: root.a, master: {cpu: 1}, requests: [{count: 1, resources: {cpu: 16}, duration: 1m}]}
  - {name: finite, queue: root.a, at: 1m, master: {cpu: 1}, requests: [{count: 2, resources: {cpu: 1}, duration: 1m}]}
until: 10m
expect:
  apps:
    finite: {state: finished}
    older: {running: 1, preempted: 0}
    newer: {running: 1, preempted: 1}
