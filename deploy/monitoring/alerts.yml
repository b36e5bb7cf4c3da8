# Prometheus rules for hop. docs/monitoring.md says what to do about each alert.
groups:
  - name: hop-budgets
    # A burn rate is failures over allowed failures. At 1, a budget lasts exactly its 30 days.
    rules:
      - record: hop:failures:rate5m
        labels: {budget: redirects}
        expr: sum by (job) (rate(hop_redirect_answers_total{status="503"}[5m]))
      - record: hop:allowed_failures:rate5m
        labels: {budget: redirects}
        expr: sum by (job) (rate(hop_redirect_answers_total[5m])) * 0.0001
      - record: hop:failures:rate5m
        labels: {budget: writes}
        expr: sum by (job) (rate(hop_api_answers_total{method=~"post|put|patch|delete", code=~"500|503"}[5m]))
      - record: hop:allowed_failures:rate5m
        labels: {budget: writes}
        expr: sum by (job) (rate(hop_api_answers_total{method=~"post|put|patch|delete"}[5m])) * 0.001

      # The long window shows that it matters, and the short one that it still goes on.
      - alert: HopBudgetBurnsFast
        expr: |
          sum_over_time(hop:failures:rate5m[1h]) > 14.4 * sum_over_time(hop:allowed_failures:rate5m[1h])
            and hop:failures:rate5m > 14.4 * hop:allowed_failures:rate5m
          or
          sum_over_time(hop:failures:rate5m[6h]) > 6 * sum_over_time(hop:allowed_failures:rate5m[6h])
            and sum_over_time(hop:failures:rate5m[30m]) > 6 * sum_over_time(hop:allowed_failures:rate5m[30m])
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "At this rate, failed {{ $labels.budget }} use up a month's error budget within five days."}
      - alert: HopBudgetBurnsSlowly
        expr: |
          sum_over_time(hop:failures:rate5m[3d]) > sum_over_time(hop:allowed_failures:rate5m[3d])
            and sum_over_time(hop:failures:rate5m[6h]) > sum_over_time(hop:allowed_failures:rate5m[6h])
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "More {{ $labels.budget }} fail than the error budget allows."}

  - name: hop
    rules:
      - alert: HopDown
        expr: up{job="hop"} == 0 or absent(up{job="hop"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "hop cannot be scraped."}

      # Shares and quantiles of less than a visit a second say little.
      - alert: HopRedirectsSlow
        expr: |
          histogram_quantile(0.99, sum by (job, instance, le) (rate(hop_redirect_duration_seconds_bucket[5m]))) > 0.05
            and sum by (job, instance) (rate(hop_redirect_duration_seconds_count[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "One in a hundred redirects on {{ $labels.instance }} takes over 50 ms."}
      - alert: HopCacheMisses
        expr: |
          sum by (job, instance) (rate(hop_cache_requests_total{result="hit"}[5m]))
            / (sum by (job, instance) (rate(hop_cache_requests_total[5m])) > 1) < 0.5
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} finds less than half of the names in memory."}
      - alert: HopManyNotFound
        expr: |
          sum by (job) (rate(hop_redirect_answers_total{status="404"}[5m]))
            / (sum by (job) (rate(hop_redirect_answers_total[5m])) > 1) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over a quarter of visits get 404."}

      - alert: HopClicksLag
        expr: hop_click_lag_seconds > 60
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Clicks on {{ $labels.instance }} have waited over a minute for the database."}
      - alert: HopClicksDropped
        expr: increase(hop_clicks_dropped_total[10m]) > 0
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} loses clicks: {{ $labels.reason }}."}

      - alert: HopFeedStale
        expr: hop_feed_age_seconds > 10
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} misses edits and takedowns."}
      - alert: HopRegionLags
        expr: hop_replication_lag_seconds > 30
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is over 30 seconds behind region {{ $labels.region }}."}
      - alert: HopValkeyDown
        expr: hop_valkey_up == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} works without Valkey."}
      - alert: HopBackupOld
        expr: hop_backup_age_seconds > 26 * 3600
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has no backup from the last 26 hours."}
      - alert: HopCertificateEnds
        expr: hop_certificate_expiry_seconds < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "A certificate on {{ $labels.instance }} is missing, or ends within a week."}
