# Prometheus' alert rules for live. They expect a job named `live`.

groups:
  - name: live
    rules:
      - alert: LiveDown
        expr: up{job="live"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Check that it runs, and that Prometheus has its LIVE_METRICS_TOKEN.

      - alert: LiveUnavailable
        expr: sum(rate(live_refusals_total{code="unavailable"}[1m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Requests are getting 503
          description: Redis or the record is away, full or behind. The server's log names the cause.

      - alert: LiveEntriesSetAside
        expr: sum(increase(live_set_aside_entries_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: Changes could not be applied to the record's tables
          description: The recorder's log names them. Run `live verify`.

      - alert: LiveRecordSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(live_recorder_lag_seconds_bucket[5m]))) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Writes take over a second to become durable
          description: Look at the record's disk, or at PostgreSQL's load.

      - alert: LivePushSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(live_push_lag_seconds_bucket[5m]))) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Views lag by over a second
          description: The workers are short of CPU. Add workers or servers.

      - alert: LiveRequestsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(live_request_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One request in a hundred takes over a second
          description: The dashboard shows which routes are slow.

      - alert: LiveSocketsFull
        expr: sum(rate(live_drops_total{reason="full"}[1m])) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Watchers are being turned away
          description: Raise LIVE_MAX_SOCKETS and the limit on open files, or add workers.

      - alert: LiveArchiveFailing
        expr: sum(rate(live_archive_failures_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Archive files cannot be written or deleted
          description: Erasing a player fails until they can. Check LIVE_ARCHIVE_URL and its credentials.
