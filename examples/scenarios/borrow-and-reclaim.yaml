# Analytics borrows the idle cluster. When ml arrives it gets its guarantee back
# after the delay and the grace, and when it is done analytics borrows again.
config:
  preemption: {delay: 30s, grace: 30s}
  queues:
    - {name: analytics, guarantee: 40%}
    - {name: ml, guarantee: 60%}
nodes:
  - {name: node, count: 10, resources: {cpu: 16, memory: 64Gi}}
apps:
  - name: backfill
    queue: root.analytics
    user: etl
    requests: [{count: 400, resources: {cpu: 1, memory: 4Gi}, duration: 40m}]
  - name: train
    at: 10m
    queue: root.ml
    user: research
    requests: [{count: 12, resources: {cpu: 8, memory: 16Gi}, duration: 20m}]
expect:
  total: {state: finished}
  apps:
    backfill: {finished: 400, preempted: 96}
    train: {finished: 12, preempted: 0}
