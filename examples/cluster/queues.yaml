# Three teams. Each may borrow what the others leave idle, and must give it back.
preemption:
  delay: 2s
  grace: 3s
queues:
  - {name: prod, guarantee: 50%}
  - {name: ml, guarantee: 25%}
  - {name: default, guarantee: 25%}
