# An operator's preemption and drain. Only the container that yields has left before the grace ends.
config:
  preemption: {grace: 10m}
  queues: [{name: default}]
nodes:
  - {name: n, count: 3, resources: {cpu: 1}}
apps:
  - {name: polite, requests: [{resources: {cpu: 1}, preferNodes: n-2, yields: true}]}
  - {name: stubborn, at: 1s, requests: [{resources: {cpu: 1}, preferNodes: n-1}]}
  - {name: late, at: 3m, requests: [{count: 2, resources: {cpu: 1}}]}
events:
  - {at: 1m, drainNode: n-0}
  - {at: 2m, preempt: {app: stubborn}}
  - {at: 2m, drainNode: {name: n-2, evict: true}}
  - {at: 2m30s, undrainNode: n-0}
until: 5m
expect:
  apps:
    polite: {preempted: 1, running: 1}
    stubborn: {preempted: 0, running: 1}
    late: {running: 0}
