# Within an instant an exit comes before an event, and what is due at until happens.
nodes: [{name: n, resources: {cpu: 1}}, {name: late, at: 2m, resources: {cpu: 1}}]
apps:
  - {name: just-in-time, requests: [{resources: {cpu: 1}, duration: 1m}]}
  - {name: instant, at: 2m, requests: [{count: 3, resources: {cpu: 1}, duration: 0s}]}
events: [{at: 1m, removeNode: n}]
until: 2m
expect:
  apps:
    just-in-time: {state: finished}
    instant: {state: finished, finished: 3}
