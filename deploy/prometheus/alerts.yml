# None of these fires for lack of articles. docs/monitoring.md says what to do about each.
groups:
  - name: kpe
    rules:
      - alert: KpeNoLinker
        expr: >
          max by (job) (kpe_linker_active or 0 * up{job=~"kpe.*"}) == 0
          or absent(up{job=~"kpe.*"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No worker is linking, so no event is being published.

      - alert: KpeStoreUnreachable
        expr: kpe_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis is down, or refuses writes. Articles are waiting in Kafka.

      - alert: KpeStalled
        expr: >
          sum by (job, consumer) (kpe_consumer_lag_records) > 0
          and sum by (job, consumer) (rate(kpe_records_total[3m])) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Records are waiting, and none is being finished.

      - alert: KpeNotReady
        expr: kpe_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A worker is not ready. Its /readyz says why.

      - alert: KpeLagGrowing
        expr: >
          sum by (job, consumer) (kpe_consumer_lag_records) > 1000
          and sum by (job, consumer) (deriv(kpe_consumer_lag_records[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Articles are arriving faster than they are handled.

      - alert: KpeDeadLetterShare
        expr: >
          sum by (job) (increase(kpe_articles_total{outcome="refused"}[15m])) >= 5
          > 0.05 * sum by (job) (increase(kpe_articles_total[15m]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: More than 5% of the records are being refused.

      # By the buffer and not by age: an old index is as good as new when nothing has arrived.
      - alert: KpeIndexStale
        expr: kpe_index_buffered_articles > 20000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The index is not being rebuilt, and linking slows as its buffer grows.

  - name: kpe mirror
    rules:
      # By time and not by records: one withdrawal that does not reach the site is enough.
      - alert: KpeMirrorBehind
        expr: >
          min by (job) (kpe_mirror_lag_seconds) > 120
          or max by (job) (up{job=~"mirror.*"}) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The site's tables are out of date, and may show withdrawn articles.

      - alert: KpeMirrorSkipping
        expr: sum by (job) (increase(kpe_mirror_skipped_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: An event topic has records that the mirror cannot read.
