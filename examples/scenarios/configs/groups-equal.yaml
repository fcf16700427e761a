# For week.swf: a queue for each group, and nothing is ever preempted.
preemption: {scope: "off"}
queues:
  - {name: group1, guarantee: 33%}
  - {name: group2, guarantee: 33%}
  - {name: group3, guarantee: 33%}
