# For promtool test rules; make lint runs it.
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
            exp_annotations: {summary: Over 1% of requests get a 5xx. The doors' logs name the cause.}

  - name: a worker that has counted before its first scrape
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
            exp_annotations: {summary: "A gate was rebuilt. Unless you asked for that, find out why Redis lost data."}
      - eval_time: 10s
        alertname: DoorbusterOrdersFailing
        exp_alerts:
          - exp_labels: {job: doorbuster, reason: rejected, severity: ticket}
            exp_annotations: {summary: Accepted orders have failed as rejected. Export those with the status failed.}
      - {eval_time: 20m, alertname: DoorbusterGateRebuilt}
      - {eval_time: 20m, alertname: DoorbusterOrdersFailing}

  - name: a draw that stands still, and a large one that only takes its time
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
              summary: A draw is overdue. It waits for a worker, both stores, and every order that was queued before it.
