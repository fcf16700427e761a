# The nodes of a made-up cluster, of which apps.json is one day.
nodes:
  - {name: worker, count: 8, resources: {cpu: 16, memory: 64Gi}}
