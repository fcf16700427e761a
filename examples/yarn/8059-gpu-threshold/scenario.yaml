# YARN-8059. Every GPU is taken while cpu and memory are nearly idle. YARN's threshold looked
# at those two alone, and never preempted. Heddle's looks at every resource.
config: fair-scheduler.xml
yarnSite: yarn-site.xml
nodes:
  - {name: n, count: 2, resources: {cpu: 64, memory: 256Gi, gpu: 4}}
apps:
  - {name: sweep, queue: research, requests: [{count: 8, resources: &one {cpu: 1, memory: 4Gi, gpu: 1}}]}
  - {name: serve, at: 1m, queue: prod, requests: [{count: 6, resources: *one}]}
until: 1h
expect:
  apps:
    sweep: {running: 4, preempted: 4}
    serve: {running: 4, preempted: 0}
