# YARN-3414. "capped" is at its max, so room taken from "bystander" could never reach "late".
# YARN killed there again and again. Heddle takes ten containers from the sibling, once.
config: fair-scheduler.xml
yarnSite: yarn-site.xml
nodes:
  - {name: n, count: 10, resources: {memory: 10Gi}}
apps:
  - {name: early, at: 0m, queue: capped.early, requests: [{count: 40, resources: {memory: 1Gi}}]}
  - {name: reports, at: 1m, queue: reports, requests: [{count: 30, resources: {memory: 1Gi}}]}
  - {name: bystander, at: 2m, queue: bystander, requests: [{count: 100, resources: {memory: 1Gi}}]}
  - {name: late, at: 3m, queue: capped.late, requests: [{count: 10, resources: {memory: 1Gi}}]}
until: 1h
expect:
  apps:
    early: {running: 10, preempted: 10}
    late: {running: 10}
    reports: {running: 30, preempted: 0}
    bystander: {running: 50, preempted: 0}
