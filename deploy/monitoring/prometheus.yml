# Scrapes one server. See docs/operations.md.

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: live
    authorization:
      # The value of LIVE_METRICS_TOKEN.
      credentials_file: live-token
    static_configs:
      - targets: ["127.0.0.1:8000"]
