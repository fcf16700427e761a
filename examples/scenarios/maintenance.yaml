# A node is drained and comes back, another is lost, and some tasks fail.
# Every task still finishes.
config:
  preemption: {grace: 1m}
  queues: [{name: batch}]
nodes:
  - {name: node, count: 4, resources: {cpu: 8, memory: 32Gi}}
apps:
  - name: render
    count: 3
    every: 5m
    queue: root.batch
    master: {cpu: 1, memory: 2Gi}
    maxRetries: 5
    requests:
      - {count: 40, resources: {cpu: 2, memory: 4Gi}, duration: 8m, startDelay: 10s, failureRate: 0.05, yields: true}
events:
  - {at: 12m, drainNode: {name: node-1, evict: true}}
  - {at: 25m, undrainNode: node-1}
  - {at: 40m, removeNode: node-3}
expect:
  total: {state: finished, finished: 120}
