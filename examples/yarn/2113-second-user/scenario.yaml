# YARN-2113. One user holds the whole cluster through a queue that is guaranteed half. When a
# second arrives, preemption between them stopped early in YARN. Heddle's runs until they are level.
config: capacity-scheduler.xml
yarnSite: yarn-site.xml
nodes:
  - {name: n, count: 4, resources: {cpu: 10, memory: 5Gi}}
apps:
  - {name: first, user: hadoop1, queue: default, requests: &all [{count: 100, resources: {cpu: 1, memory: 512Mi}}]}
  - {name: second, user: hadoop2, at: 1m, queue: default, requests: *all}
until: 1h
expect:
  apps:
    first: {running: 20, preempted: 20}
    second: {running: 20, preempted: 0}
