# Pools, selectors with one or several values, and placement by group.
config:
  placement: [{groups: [science], queue: root.lab}]
  queues: [{name: default}, {name: lab}]
nodes:
  - {name: a, resources: {cpu: 2}, labels: {zone: a}}
  - {name: b, resources: {cpu: 3}, labels: {zone: b}}
  - {name: c, resources: {cpu: 4}, labels: {zone: c}}
  - {name: private, resources: {cpu: 6}, pool: private}
apps:
  - {name: one, requests: [{count: 9, resources: {cpu: 1}, nodeSelector: {zone: c}}]}
  - {name: several, requests: [{count: 9, resources: {cpu: 1}, nodeSelector: {zone: [a, b]}}]}
  - name: pooled
    groups: [staff, science]
    master: {resources: {cpu: 1}, pool: private}
    requests: [{count: 9, resources: {cpu: 1}, pool: private}]
  - {name: lost, queue: root.nowhere, requests: [{resources: {cpu: 1}}]}
until: 10s
expect:
  apps:
    one: {running: 4}
    several: {running: 5}
    pooled: {running: 6, queue: root.lab}
    lost: {state: rejected}
