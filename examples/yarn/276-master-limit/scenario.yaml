# YARN-276. YARN counted masters as if each were the smallest container, so they filled the cluster
# and every job hung. Heddle counts what they hold: 25% of 64Gi is four masters of 4Gi.
config: capacity-scheduler.xml
nodes:
  - {name: n, count: 4, resources: {memory: 16Gi}}
apps:
  - {name: job, count: 50, queue: default, master: {memory: 4Gi}, requests: [{count: 12, resources: {memory: 1Gi}}]}
until: 1h
expect:
  total: {running: 52, preempted: 0}
  apps:
    job-3: {running: 13}
    job-4: {state: waiting, waitingFor: master-limit}
