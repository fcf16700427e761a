# Alerts for one cluster, scraped as the job "heddle". The thresholds are starting points.
groups:
  - name: heddle
    rules:
      - alert: HeddleNoLeader
        expr: absent(heddle_leader == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No scheduler is leading. Running containers go on, but nothing starts.

      - alert: HeddleSchedulerDown
        expr: up{job="heddle"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: HeddleNodesDisconnected
        expr: sum(heddle_nodes{state!="ready"}) / sum(heddle_nodes) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the nodes are out of touch."

      # A node that stays out of touch is removed, and then no longer counts above.
      - alert: HeddleNodesLost
        expr: sum(heddle_nodes) < 0.9 * sum(heddle_nodes offset 15m)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: More than a tenth of the nodes have left in the last 15 minutes.

      # The entitlement leaves out requests that no node or limit would ever let start.
      - alert: HeddleQueueStarved
        expr: |
          heddle_queue_pending > 0
          and heddle_queue_used < 0.8 * heddle_queue_guarantee
          and heddle_queue_used < 0.8 * heddle_queue_entitlement
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} waits for {{ $labels.resource }} while below its guarantee."
          description: Run "heddle explain" on one of its applications.

      - alert: HeddleMuchWorkLost
        expr: |
          sum by (resource) (rate(heddle_work_lost_resource_seconds_total[30m]))
          / sum by (resource) (heddle_pool_capacity) > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Preemption discards {{ $value | humanizePercentage }} of the cluster's {{ $labels.resource }} time."

      - alert: HeddleSlowJournal
        expr: histogram_quantile(0.99, rate(heddle_journal_commit_duration_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Changes take over half a second to become durable. Check the disk or etcd.

      - alert: HeddleSlowDecisions
        expr: histogram_quantile(0.99, rate(heddle_decision_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The scheduler's steps take over a quarter of a second, and every call waits for them.

      # A standby refuses calls as a matter of course.
      - alert: HeddleCallsFailing
        expr: |
          sum by (instance) (rate(heddle_rpcs_total{code=~"Internal|ResourceExhausted|Unavailable"}[5m]))
          / sum by (instance) (rate(heddle_rpcs_total[5m])) > 0.05
          and on (instance) heddle_leader == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the leader's calls fail: it is overloaded, or cannot write its journal."
