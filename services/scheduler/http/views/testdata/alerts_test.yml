rule_files:
  - ../../../../../examples/prometheus/alerts.yml
tests:
  - name: a standby is no leader, and only the queue that is owed something is starved
    interval: 1m
    input_series:
      - {series: 'heddle_leader{instance="a"}', values: 1x20 0x5}
      - {series: 'heddle_queue_pending{queue="owed",resource="cpu"}', values: 4x25}
      - {series: 'heddle_queue_used{queue="owed",resource="cpu"}', values: 1x25}
      - {series: 'heddle_queue_guarantee{queue="owed",resource="cpu"}', values: 4x25}
      - {series: 'heddle_queue_entitlement{queue="owed",resource="cpu"}', values: 4x25}
      - {series: 'heddle_queue_pending{queue="unplaceable",resource="cpu"}', values: 4x25}
      - {series: 'heddle_queue_used{queue="unplaceable",resource="cpu"}', values: 1x25}
      - {series: 'heddle_queue_guarantee{queue="unplaceable",resource="cpu"}', values: 4x25}
      - {series: 'heddle_queue_entitlement{queue="unplaceable",resource="cpu"}', values: 1x25}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 10m
        exp_samples: []
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 24m
        exp_samples:
          - {labels: '{alertname="HeddleNoLeader"}', value: 1}
          - {labels: '{alertname="HeddleQueueStarved",queue="owed"}', value: 1}
