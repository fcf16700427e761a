# Retries run out, a master is lost too often, a lifetime ends, and a start delay counts.
nodes: [{name: n, resources: {cpu: 16}}]
apps:
  - {name: doomed, maxRetries: 1, requests: [{resources: {cpu: 1}, duration: 1s, failureRate: 1}]}
  - {name: flaky, maxRetries: 20, requests: [{count: 5, resources: {cpu: 1}, duration: 1s, failureRate: 0.3, seed: 4}]}
  - {name: headless, maxMasterRestarts: 0, master: {resources: {cpu: 1}, failureRate: 1}, requests: [{resources: {cpu: 1}}]}
  - {name: mortal, lifetime: 5m, requests: [{resources: {cpu: 1}}]}
  - {name: slow, requests: [{resources: {cpu: 1}, duration: 1s, startDelay: 1h}]}
until: 1h
expect:
  apps:
    doomed: {state: failed}
    flaky: {state: finished, finished: 5}
    headless: {state: failed}
    mortal: {state: killed}
    slow: {state: running, finished: 0}
