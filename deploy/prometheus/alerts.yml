groups:
  - name: doorbuster
    interval: 5s # at Prometheus's default of a minute, a whole sale fits between two evaluations
    rules:
      - alert: DoorbusterDown
        expr: up{job="doorbuster"} == 0 or absent(up{job="doorbuster"})
        for: 30s
        labels: {severity: page}
        annotations:
          summary: A process cannot be scraped. It is down, or Prometheus has the wrong key; the other alerts may be blind.
      - alert: DoorbusterStoreAway
        expr: min by (job) (doorbuster_mysql_up) == 0 or min by (job) (doorbuster_redis_up) == 0
        for: 30s
        labels: {severity: page}
        annotations:
          summary: A process cannot reach MySQL or Redis. Run doorbuster doctor; nothing needs a restart afterwards.
      - alert: DoorbusterNoWorker
        expr: max by (job) (doorbuster_workers) == 0
        for: 30s
        labels: {severity: page}
        annotations:
          summary: No worker is alive, so orders stay queued and none expires. Start one.
      - alert: DoorbusterOrdersWaiting
        expr: max by (job) (doorbuster_oldest_queued_seconds) > 15
        for: 15s
        labels: {severity: page}
        annotations:
          summary: Orders have been queued for over 15 s. Look at MySQL, and at whether the queue is paused.
      - alert: DoorbusterDoorFailing
        expr: >-
          sum by (job) (rate(doorbuster_requests_total{outcome=~"busy|unavailable|internal"}[1m]))
          / sum by (job) (rate(doorbuster_requests_total[1m])) > 0.01
        for: 15s # less than the rate's minute, or a sale that fails in seconds would never fire it
        labels: {severity: page}
        annotations:
          summary: Over 1% of requests get a 5xx. The doors' logs name the cause.
      - alert: DoorbusterDatabaseRestored
        # A worker may notice before its first scrape, hence the second part.
        expr: >-
          increase(doorbuster_restores_total[15m]) > 0
          or (doorbuster_restores_total > 0 unless doorbuster_restores_total offset 15m)
        labels: {severity: page}
        annotations:
          summary: MySQL has lost commits, and a sale is paused. Follow the runbook.
      - alert: DoorbusterDrawOverdue
        # Writing the places takes about a second for each 10,000 who wait; this allows twice that.
        expr: >-
          max by (job) (doorbuster_draw_overdue_seconds) > 30 + max by (job) (doorbuster_waiting_orders) / 5000
        labels: {severity: page}
        annotations:
          summary: A draw is overdue. It waits for a worker, both stores, and every order that was queued before it.
      - alert: DoorbusterGateBehind
        expr: max by (job) (doorbuster_gate_lag_entries) > 100
        for: 1m
        labels: {severity: ticket}
        annotations:
          summary: A gate is far behind its journal. Look at Redis's memory, and at the workers' logs.
      - alert: DoorbusterGateRebuilt
        # A worker that starts on an empty Redis rebuilds before its first scrape, hence the second part.
        expr: >-
          sum by (job) (increase(doorbuster_rebuilds_total[15m])) > 0
          or sum by (job) (doorbuster_rebuilds_total unless doorbuster_rebuilds_total offset 15m) > 0
        labels: {severity: ticket}
        annotations:
          summary: A gate was rebuilt. Unless you asked for that, find out why Redis lost data.
      - alert: DoorbusterOrdersFailing
        # Likewise for a worker that starts on a backlog.
        expr: >-
          sum by (job, reason) (increase(doorbuster_rollbacks_total[15m])) > 0
          or sum by (job, reason) (doorbuster_rollbacks_total unless doorbuster_rollbacks_total offset 15m) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Accepted orders have failed as {{ $labels.reason }}. Export those with the status failed."
      - alert: DoorbusterExpiryHeld
        expr: max by (job) (doorbuster_expiry_held_sales) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Unpaid orders are not expiring. That is right for a while after an outage; otherwise no door reaches both stores.
      - alert: DoorbusterWebhookBehind
        expr: max by (job) (doorbuster_webhook_lag_seconds) > 300
        labels: {severity: ticket}
        annotations:
          summary: The webhook's receiver is five minutes behind. No event is lost meanwhile.
