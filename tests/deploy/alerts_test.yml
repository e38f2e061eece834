# For `promtool test rules`. Each case lists every alert that fires, so that the others are shown to be silent.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - name: a quiet night, with one bad record, an old index and a second worker that does not link
    interval: 1m
    input_series:
      - &up {series: 'up{job="kpe", instance="a"}', values: 1x600}
      - &linker {series: 'kpe_linker_active{job="kpe", instance="a"}', values: 1x600}
      - {series: 'up{job="kpe", instance="b"}', values: 1x600}
      - {series: 'kpe_linker_active{job="kpe", instance="b"}', values: 0x600}
      - {series: 'kpe_ready{job="kpe", instance="a"}', values: 1x600}
      - {series: 'kpe_store_up{job="kpe", instance="a"}', values: 1x600}
      - {series: 'kpe_consumer_lag_records{job="kpe", consumer="link"}', values: 0x298 1 0x300}
      - {series: 'kpe_records_total{job="kpe", consumer="link"}', values: 900x299 901x300}
      - {series: 'kpe_articles_total{job="kpe", outcome="published"}', values: 900x600}
      - {series: 'kpe_articles_total{job="kpe", outcome="refused"}', values: 0x100 1x500}
      - {series: 'kpe_index_buffered_articles{job="kpe"}', values: 900x600}
      - {series: 'kpe_index_age_seconds{job="kpe"}', values: 0+60x600}
    promql_expr_test: &silent
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[10h])', eval_time: 10h, exp_samples: []}

  - name: a failover, a short outage, a backlog that drains, and 1% of records refused
    interval: 1m
    input_series:
      - *up
      - {series: 'kpe_linker_active{job="kpe", instance="a"}', values: 1x5 0 0 1x600}
      - {series: 'kpe_store_up{job="kpe", instance="a"}', values: 1x5 0 1x600}
      - {series: 'kpe_ready{job="kpe", instance="a"}', values: 1x5 0 0 1x600}
      - {series: 'kpe_consumer_lag_records{job="kpe", consumer="link"}', values: 0x10 500000-10000x50 0x540}
      - {series: 'kpe_records_total{job="kpe", consumer="link"}', values: 0+10000x600}
      - {series: 'kpe_articles_total{job="kpe", outcome="published"}', values: 0+9900x600}
      - {series: 'kpe_articles_total{job="kpe", outcome="refused"}', values: 0+100x600}
      - {series: 'kpe_index_buffered_articles{job="kpe"}', values: 0x10 25000x3 100x600}
    promql_expr_test: *silent

  - name: no linker, on a feed whose worker runs and on one whose worker is gone
    interval: 1m
    input_series:
      - *up
      - {series: 'kpe_linker_active{job="kpe", instance="a"}', values: 0x30}
      - {series: 'up{job="kpe-sport", instance="b"}', values: 0x30}
    promql_expr_test:
      - expr: &firing 'sum without (alertstate, severity, instance) (ALERTS{alertstate="firing"})'
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="KpeNoLinker", job="kpe"}', value: 1}
          - {labels: '{alertname="KpeNoLinker", job="kpe-sport"}', value: 1}

  - name: no worker is known to Prometheus
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: [{labels: '{alertname="KpeNoLinker"}', value: 1}]}

  - name: the store is unreachable
    interval: 1m
    input_series: [*up, *linker, {series: 'kpe_store_up{job="kpe", instance="a"}', values: 1 0x30}]
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: [{labels: '{alertname="KpeStoreUnreachable", job="kpe"}', value: 1}]}

  - name: a worker is not ready
    interval: 1m
    input_series: [*up, *linker, {series: 'kpe_ready{job="kpe", instance="a"}', values: 1 0x30}]
    promql_expr_test:
      - {expr: *firing, eval_time: 7m, exp_samples: [{labels: '{alertname="KpeNotReady", job="kpe"}', value: 1}]}

  - name: linking stalls with one record waiting, while analysis goes on
    interval: 1m
    input_series:
      - *up
      - *linker
      - {series: 'kpe_consumer_lag_records{job="kpe", consumer="link"}', values: 1x30}
      - {series: 'kpe_records_total{job="kpe", consumer="link"}', values: 900x30}
      - {series: 'kpe_consumer_lag_records{job="kpe", consumer="analyse"}', values: 5x30}
      - {series: 'kpe_records_total{job="kpe", consumer="analyse"}', values: 0+10x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 8m
        exp_samples: [{labels: '{alertname="KpeStalled", job="kpe", consumer="link"}', value: 1}]

  - name: lag grows though records are finished
    interval: 1m
    input_series:
      - *up
      - *linker
      - {series: 'kpe_consumer_lag_records{job="kpe", consumer="analyse"}', values: 0+600x30}
      - {series: 'kpe_records_total{job="kpe", consumer="analyse"}', values: 0+20000x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="KpeLagGrowing", job="kpe", consumer="analyse"}', value: 1}]

  - name: a tenth of the records are refused
    interval: 1m
    input_series:
      - *up
      - *linker
      - {series: 'kpe_articles_total{job="kpe", outcome="published"}', values: 0+9x30}
      - {series: 'kpe_articles_total{job="kpe", outcome="refused"}', values: 0+1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="KpeDeadLetterShare", job="kpe"}', value: 1}]}

  - name: the buffer grows and is never indexed
    interval: 1m
    input_series: [*up, *linker, {series: 'kpe_index_buffered_articles{job="kpe"}', values: 19000+1000x30}]
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="KpeIndexStale", job="kpe"}', value: 1}]}

  - name: one mirror is stuck, one is gone, and one skips a record while its twin is down
    interval: 1m
    input_series:
      - *up
      - *linker
      - {series: 'kpe_mirror_lag_seconds{job="mirror-stuck"}', values: 0+60x20}
      - {series: 'up{job="mirror-stuck"}', values: 1x20}
      - {series: 'up{job="mirror-gone"}', values: 0x20}
      - {series: 'up{job="mirror", instance="a"}', values: 1x20}
      - {series: 'up{job="mirror", instance="b"}', values: 0x20}
      - {series: 'kpe_mirror_lag_seconds{job="mirror", instance="a"}', values: 1x20}
      - {series: 'kpe_mirror_skipped_total{job="mirror", instance="a"}', values: 0x5 1x15}
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="KpeMirrorBehind", job="mirror-stuck"}', value: 1}
          - {labels: '{alertname="KpeMirrorBehind", job="mirror-gone"}', value: 1}
          - {labels: '{alertname="KpeMirrorSkipping", job="mirror"}', value: 1}
