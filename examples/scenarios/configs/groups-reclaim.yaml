# For week.swf: a group takes its guarantee back after five minutes.
preemption: {scope: guarantee, delay: 5m, withinQueues: false}
queues:
  - {name: group1, guarantee: 33%}
  - {name: group2, guarantee: 33%}
  - {name: group3, guarantee: 33%}
