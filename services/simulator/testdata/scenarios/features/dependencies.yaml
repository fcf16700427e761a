# A pipeline waits for a series, a failure passes down, a lease runs out, and a task on a lost node does not run again.
nodes:
  - {name: n, resources: {cpu: 16}}
  - {name: spot, resources: {gpu: 1}}
apps:
  - {name: map, count: 3, every: 1m, labels: {stage: map}, requests: [{resources: {cpu: 1}, duration: 10m}]}
  - {name: reduce, at: 2m, dependsOn: map, requests: [{resources: {cpu: 1}, duration: 5m}]}
  - {name: pay, atMostOnce: true, requests: [{resources: {gpu: 1}, duration: 10m}]}
  - {name: receipt, dependsOn: [pay], requests: [{resources: {cpu: 1}, duration: 1m}]}
  - {name: endless, requests: [{resources: {cpu: 1}}]}
  - {name: never, dependsOn: [endless], requests: [{resources: {cpu: 1}, duration: 1m}]}
  - {name: silent, open: true, lease: 1m, requests: [{resources: {cpu: 1}}]}
events:
  - {at: 5m, removeNode: spot}
until: 17m
expect:
  total: {waitMax: 0s}
  apps:
    reduce: {state: finished}
    pay: {state: failed}
    receipt: {state: failed}
    never: {state: waiting, waitingFor: dependency}
    silent: {state: failed, running: 0}
