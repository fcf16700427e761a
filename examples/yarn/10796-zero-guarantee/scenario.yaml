# YARN-10796. Two created queues take 40% of their parent each, so the third gets no guarantee.
# In YARN it could not grow. Here it takes all the idle room.
config: capacity-scheduler.xml
nodes:
  - {name: n, count: 2, resources: {cpu: 8, memory: 8Gi}}
apps:
  - {name: job1, user: user1, at: 0m, master: &one {cpu: 1, memory: 1Gi}, requests: [{count: 3, resources: *one}]}
  - {name: job2, user: user2, at: 1m, master: *one, requests: [{count: 3, resources: *one}]}
  - {name: job3, user: user3, at: 2m, master: *one, requests: [{count: 15, resources: *one}]}
until: 1h
expect:
  total: {running: 16, preempted: 0}
  queues:
    root.users.user3: {running: 8}
