# Four applications wait, each for another reason. The summary explains them.
config:
  queues:
    - {name: serving, guarantee: {gpu: 8}, preemptible: false}
    - {name: research, guarantee: {gpu: 4}, max: {gpu: 6}}
    - {name: reports, maxRunningApps: 1}
nodes:
  - {name: a100, count: 2, resources: {cpu: 64, gpu: 8}, labels: {model: a100}}
apps:
  - {name: inference, queue: root.serving, requests: [{count: 10, resources: {cpu: 2, gpu: 1}}]}
  - {name: sweep, at: 1m, queue: root.research, requests: [{count: 20, resources: {cpu: 4, gpu: 1}}]}
  - {name: daily, count: 2, at: 2m, queue: root.reports, requests: [{count: 4, resources: {cpu: 2}}]}
  - {name: canary, at: 3m, queue: root.serving, requests: [{resources: {cpu: 2, gpu: 1}, nodeSelector: {model: [h100, h200]}}]}
  - {name: crunch, at: 4m, queue: root.research, requests: [{count: 2, gang: true, resources: {cpu: 60}}]}
until: 30m
expect:
  apps:
    inference: {running: 10}
    sweep: {waitingFor: queue-max}
    daily-1: {waitingFor: app-limit}
    canary: {waitingFor: no-matching-node}
