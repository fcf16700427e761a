# Right: fractions that have run a minute go before whole devices that have run ten, though they are as much for cpu as for gpu.
config:
  preemption: {delay: 1s, grace: 2s, scope: guarantee, withinQueues: false}
  queues: [{name: prod, guarantee: 50%},{name: research, guarantee: 50%}]
nodes: [{name: n, count: 3, resources: {cpu: 16, gpu: 4}}]
apps:
 - {name: tune, user: u1, queue: research, requests: [{count: 6, resources: {cpu: 2, gpu: 1}}]}
 - {name: probe, at: 10m, user: u1, queue: research, requests: [{count: 4, resources: {cpu: 2, gpu: 0.5}}]}
 - {name: serving, at: 11m, queue: prod, requests: [{count: 6, gang: true, resources: {cpu: 2, gpu: 1}}]}
until: 20m
expect: {apps: {tune: {preempted: 0}, probe: {preempted: 4}, serving: {running: 6}}}
