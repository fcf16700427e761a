# Run with: prometheus --config.file examples/prometheus/prometheus.yml
global:
  scrape_interval: 15s
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: heddle
    static_configs:
      - targets: ["127.0.0.1:7071"] # every scheduler, standbys too
