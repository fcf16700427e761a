# An open application changes what it asks for, and ends only when it is finished.
nodes: [{name: n, resources: {cpu: 16}}]
apps:
  - {name: grows, open: true, requests: [{count: 2, resources: {cpu: 1}}]}
  - {name: idle, open: true, requests: [{count: 2, resources: {cpu: 1}, duration: 1s}]}
  - {name: done, open: true, requests: [{count: 2, resources: {cpu: 1}}]}
events:
  - {at: 1m, ask: {app: grows, count: 7}}
  - {at: 2m, finishApp: done}
expect:
  apps:
    grows: {running: 7}
    idle: {state: running, finished: 2}
    done: {state: finished, running: 0}
