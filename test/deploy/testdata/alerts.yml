# These are unit tests for the alert rules. "make lint" runs them with "promtool test rules".
rule_files: [../../../deploy/prometheus/alerts.yml]
evaluation_interval: 5s

tests:
  - name: a sale that fails between two scrapes
    interval: 5s
    input_series:
      - {series: 'doorbuster_requests_total{job="doorbuster", outcome="202"}', values: 0x20 100x40}
      - {series: 'doorbuster_requests_total{job="doorbuster", outcome="unavailable"}', values: 0x20 9000x40}
    alert_rule_test:
      - {eval_time: 100s, alertname: DoorbusterDoorFailing}
      - eval_time: 130s
        alertname: DoorbusterDoorFailing
        exp_alerts:
          - exp_labels: {job: doorbuster, severity: page}
            exp_annotations: {summary: More than 1% of the requests to the doors fail with a 5xx status. Read the doors' logs to find the cause.}

  - name: a worker whose counters rose before its first scrape
    interval: 5s
    input_series:
      - {series: 'doorbuster_rebuilds_total{job="doorbuster"}', values: 1x300}
      - {series: 'doorbuster_rollbacks_total{job="doorbuster", reason="rejected"}', values: 3x300}
      - {series: 'doorbuster_rollbacks_total{job="doorbuster", reason="sold_out"}', values: 0x300}
    alert_rule_test:
      - eval_time: 10s
        alertname: DoorbusterGateRebuilt
        exp_alerts:
          - exp_labels: {job: doorbuster, severity: ticket}
            exp_annotations: {summary: "A sale's gate in Redis was rebuilt from MySQL. If nobody started a repair, find out why Redis lost data."}
      - eval_time: 10s
        alertname: DoorbusterOrdersFailing
        exp_alerts:
          - exp_labels: {job: doorbuster, reason: rejected, severity: ticket}
            exp_annotations: {summary: "Some orders were accepted and then failed, with the reason rejected. To list them, run 'doorbuster sale export SALE orders --status failed'."}
      - {eval_time: 20m, alertname: DoorbusterGateRebuilt}
      - {eval_time: 20m, alertname: DoorbusterOrdersFailing}

  - name: a small draw that is stuck, and a large draw that is only slow
    interval: 5s
    input_series:
      - {series: 'doorbuster_draw_overdue_seconds{job="small"}', values: 0+5x20}
      - {series: 'doorbuster_waiting_orders{job="small"}', values: 1000x20}
      - {series: 'doorbuster_draw_overdue_seconds{job="large"}', values: 0+5x20}
      - {series: 'doorbuster_waiting_orders{job="large"}', values: 1000000x20}
    alert_rule_test:
      - {eval_time: 30s, alertname: DoorbusterDrawOverdue}
      - eval_time: 90s
        alertname: DoorbusterDrawOverdue
        exp_alerts:
          - exp_labels: {job: small, severity: page}
            exp_annotations:
              summary: A draw has not finished on time. Check that a worker is running, that MySQL and Redis are reachable, and that no older orders are still queued.

  - name: a shop with late and failed jobs
    interval: 5s
    input_series:
      - {series: 'doorbuster_shop_oldest_job_seconds{job="doorbuster", queue="refunds"}', values: 0+5x100}
      - {series: 'doorbuster_shop_oldest_job_seconds{job="doorbuster", queue="mail-other"}', values: 0+5x100}
      - {series: 'doorbuster_shop_failed_jobs{job="doorbuster", queue="refunds"}', values: 1x100}
      - {series: 'doorbuster_shop_failed_jobs{job="doorbuster", queue="mail-codes"}', values: 3x100}
    alert_rule_test:
      - {eval_time: 290s, alertname: DoorbusterShopJobsWaiting}
      - {eval_time: 290s, alertname: DoorbusterShopMailsFailed}
      - eval_time: 320s
        alertname: DoorbusterShopJobsWaiting
        exp_alerts:
          - exp_labels: {job: doorbuster, queue: refunds, severity: page}
            exp_annotations: {summary: "The shop's jobs in the queue refunds are delayed. The admin listener's page /queues/ shows their errors."}
      - eval_time: 10s
        alertname: DoorbusterShopRefundFailed
        exp_alerts:
          - exp_labels: {job: doorbuster, queue: refunds, severity: ticket}
            exp_annotations: {summary: "The shop has given up a job in the queue refunds. Follow 'A failed refund' in docs/shop.md."}
