# The queues of borrow-and-reclaim.yaml with preemption off, to compare it with.
preemption: {scope: "off"}
queues:
  - {name: analytics, guarantee: 40%}
  - {name: ml, guarantee: 60%}
