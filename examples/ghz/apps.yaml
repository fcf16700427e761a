# The applications that the configurations beside this file call on. Submit them first:
#
#   heddle submit -f examples/ghz/apps.yaml
#
# Their tasks are tiny, so that a small cluster has room for thousands.
apps:
  # In allocate.json, worker g7c0 asks ghz-open-7 for one task or three, at random.
  # It tosses the call's UUID, since ghz's randomInt is not safe for concurrent use.
  - name: ghz-open
    count: 200
    queue: root.default
    user: ghz
    open: true
    lifetime: 1h
    requests: [{count: 0, resources: {cpu: 1m}, duration: 1s}]
  # explain.json asks why this one waits.
  - name: ghz-waiting
    queue: root.default
    user: ghz
    lifetime: 1h
    requests: [{count: 10, resources: {cpu: 1}, nodeSelector: {zone: nowhere}}]
