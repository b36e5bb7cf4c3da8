# For `promtool test rules`. Each test lists all that fires, so the rest must be quiet.
rule_files: [alerts.yml]
tests:
  - name: a healthy node, with failures inside the budgets and with refusals
    interval: 1m
    input_series:
      - &up {series: 'up{job="hop", instance="a"}', values: 1x480}
      - &redirects {series: 'hop_redirect_answers_total{job="hop", status="302"}', values: 0+100000x480}
      - &writes {series: 'hop_api_answers_total{job="hop", method="post", code="201"}', values: 0+10000x480}
      - {series: 'hop_redirect_answers_total{job="hop", status="503"}', values: 0+9x90}
      - {series: 'hop_redirect_answers_total{job="hop", status="404"}', values: 0+10000x90}
      - {series: 'hop_api_answers_total{job="hop", method="post", code="503"}', values: 0+9x90}
      - {series: 'hop_api_answers_total{job="hop", method="post", code="429"}', values: 0+500x90}
      - {series: 'hop_api_answers_total{job="hop", method="post", code="501"}', values: 0+500x90}
      - {series: 'hop_api_answers_total{job="hop", method="get", code="503"}', values: 0+500x90}
      - {series: 'hop_redirect_duration_seconds_bucket{job="hop", le="0.01"}', values: 0+995x90}
      - &all {series: 'hop_redirect_duration_seconds_bucket{job="hop", le="0.25"}', values: 0+1000x90}
      - &inf {series: 'hop_redirect_duration_seconds_bucket{job="hop", le="+Inf"}', values: 0+1000x90}
      - &count {series: 'hop_redirect_duration_seconds_count{job="hop"}', values: 0+1000x90}
      - &hits {series: 'hop_cache_requests_total{job="hop", result="hit"}', values: 0+900x90}
      - {series: 'hop_cache_requests_total{job="hop", result="miss"}', values: 0+100x90}
      - {series: 'hop_clicks_dropped_total{reason="spool"}', values: 7x90}
      - {series: hop_click_lag_seconds, values: 1x90}
      - {series: hop_feed_age_seconds, values: 0.1x90}
      - {series: 'hop_replication_lag_seconds{region="1"}', values: 1x90}
      - {series: hop_valkey_up, values: 1x90}
      - {series: hop_backup_age_seconds, values: 80000+60x90}
      - {series: hop_certificate_expiry_seconds, values: 0x10 2000000x80}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90m}

  - name: ten minutes of failing redirects page, and the page ends after them
    interval: 1m
    input_series:
      - *up
      - *redirects
      - {series: 'hop_redirect_answers_total{job="hop", status="503"}', values: 0x360 2000+2000x9 20000x60}
    promql_expr_test:
      - {expr: &pages 'count by (alertname, budget) (ALERTS{alertstate="firing", severity="critical"})', eval_time: 360m}
      - {expr: *pages, eval_time: 370m, exp_samples: [{labels: '{alertname="HopBudgetBurnsFast", budget="redirects"}', value: 1}]}
      - {expr: *pages, eval_time: 380m}

  - name: the same share of failures pages for redirects, and only warns for writes
    interval: 1m
    input_series:
      - *up
      - *redirects
      - *writes
      - {series: 'hop_redirect_answers_total{job="hop", status="503"}', values: 0+200x90}
      - {series: 'hop_api_answers_total{job="hop", method="patch", code="503"}', values: 0+20x90}
    promql_expr_test:
      - expr: &firing count by (alertname, budget) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="HopBudgetBurnsFast", budget="redirects"}', value: 1}
          - {labels: '{alertname="HopBudgetBurnsSlowly", budget="redirects"}', value: 1}
          - {labels: '{alertname="HopBudgetBurnsSlowly", budget="writes"}', value: 1}

  - name: a few 404s and misses on an idle node
    interval: 1m
    input_series:
      - *up
      - {series: 'hop_redirect_answers_total{job="hop", status="404"}', values: 0+5x60}
      - {series: 'hop_redirect_answers_total{job="hop", status="503"}', values: 0x60}
      - {series: 'hop_api_answers_total{job="hop", method="post", code="503"}', values: 0x60}
      - {series: 'hop_cache_requests_total{job="hop", result="hit"}', values: 0x60}
      - {series: 'hop_cache_requests_total{job="hop", result="miss"}', values: 0+5x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 60m}

  - name: everything else goes wrong
    interval: 1m
    input_series:
      - {series: 'up{job="hop", instance="a"}', values: 0x40}
      - *writes
      - {series: 'hop_api_answers_total{job="hop", method="delete", code="500"}', values: 0+200x40}
      - *redirects
      - {series: 'hop_redirect_answers_total{job="hop", status="404"}', values: 0+50000x40}
      - {series: 'hop_redirect_duration_seconds_bucket{job="hop", le="0.01"}', values: 0+900x40}
      - *all
      - *inf
      - *count
      - *hits
      - {series: 'hop_cache_requests_total{job="hop", result="miss"}', values: 0+1000x40}
      - {series: 'hop_clicks_dropped_total{reason="spool"}', values: 0x35 1x5}
      - {series: hop_click_lag_seconds, values: 0+60x40}
      - {series: hop_feed_age_seconds, values: 0+60x40}
      - {series: 'hop_replication_lag_seconds{region="1"}', values: 0+60x40}
      - {series: hop_valkey_up, values: 0x40}
      - {series: hop_backup_age_seconds, values: 100000x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="HopDown"}', value: 1}
          - {labels: '{alertname="HopBudgetBurnsFast", budget="writes"}', value: 1}
          - {labels: '{alertname="HopRedirectsSlow"}', value: 1}
          - {labels: '{alertname="HopCacheMisses"}', value: 1}
          - {labels: '{alertname="HopManyNotFound"}', value: 1}
          - {labels: '{alertname="HopClicksLag"}', value: 1}
          - {labels: '{alertname="HopClicksDropped"}', value: 1}
          - {labels: '{alertname="HopFeedStale"}', value: 1}
          - {labels: '{alertname="HopRegionLags"}', value: 1}
          - {labels: '{alertname="HopValkeyDown"}', value: 1}
          - {labels: '{alertname="HopBackupOld"}', value: 1}

  - name: a certificate is not renewed
    interval: 1m
    input_series:
      - *up
      - {series: hop_certificate_expiry_seconds, values: 605000-60x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 70m, exp_samples: [{labels: '{alertname="HopCertificateEnds"}', value: 1}]}
