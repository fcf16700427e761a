# A lab with two racks of two nodes, 16 GPUs in all, and three groups.
config:
  queues:
    - {name: vision, guarantee: {gpu: 8}, maxTimeLimit: 24h}
    - {name: speech, guarantee: {gpu: 4}, maxTimeLimit: 24h}
    - {name: students, guarantee: {gpu: 4}, defaultTimeLimit: 8h}
nodes:
  - {name: east, count: 2, resources: {cpu: 32, memory: 256Gi, gpu: 4}, labels: {rack: east}}
  - {name: west, count: 2, resources: {cpu: 32, memory: 256Gi, gpu: 4}, labels: {rack: west}}
apps:
  # Eight notebooks share two devices.
  - name: notebook
    count: 8
    queue: root.students
    requests:
      - {resources: {cpu: 1, memory: 8Gi, gpu: 0.25}, duration: 6h}
  # A sweep borrows the other 14. It saves its work, so a preemption costs it little.
  - name: sweep
    at: 5m
    queue: root.speech
    requests:
      - {count: 14, resources: {cpu: 4, memory: 32Gi, gpu: 1}, duration: 3h, timeLimit: 4h, checkpoint: 10m}
  # Vision takes back its guarantee as one whole rack: the one without the notebooks.
  - name: train
    at: 1h
    queue: root.vision
    requests:
      - {count: 2, gang: true, within: rack, resources: {cpu: 16, memory: 128Gi, gpu: 4}, duration: 4h, timeLimit: 5h, checkpoint: 30m}
  # This one hangs. The queue's time limit stops it, and frees its GPU.
  - name: stuck
    at: 2h
    queue: root.students
    requests:
      - {resources: {cpu: 2, memory: 16Gi, gpu: 1}}
expect:
  apps:
    notebook: {finished: 8, preempted: 0, waitMax: 0s}
    sweep: {finished: 14, preempted: 9}
    train: {finished: 2, preempted: 0, waitMax: 1m}
    stuck: {state: failed, waitMax: 1m}
  total: {workLost: 2%}
