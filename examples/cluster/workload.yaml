# For queues.yaml and a cluster of eight GPUs: sweep borrows them all, and
# serve takes four back. Meanwhile a report arrives each second.
apps:
  - name: sweep
    queue: root.ml
    user: ada
    requests: [{count: 24, resources: {cpu: 2, memory: 8Gi, gpu: 1}, duration: 10m}]
  - name: report
    count: 5
    at: 2s
    every: 1s
    user: ben
    master: {cpu: 1, memory: 1Gi}
    requests: [{count: 100, resources: {cpu: 2, memory: 4Gi}, duration: 1m}]
  - name: serve
    at: 5s
    queue: root.prod
    user: cho
    requests: [{count: 4, resources: {cpu: 2, memory: 8Gi, gpu: 1}, duration: 20m}]
