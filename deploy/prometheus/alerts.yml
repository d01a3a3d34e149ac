groups:
  - name: doorbuster
    interval: 5s # With Prometheus's default of one minute, a sale could begin and end between two evaluations.
    rules:
      - alert: DoorbusterDown
        expr: up{job="doorbuster"} == 0 or absent(up{job="doorbuster"})
        for: 30s
        labels: {severity: page}
        annotations:
          summary: Prometheus cannot scrape a Doorbuster process. Either the process is down, or Prometheus has the wrong key. Other alerts may not fire.
      - alert: DoorbusterStoreAway
        expr: min by (job) (doorbuster_mysql_up) == 0 or min by (job) (doorbuster_redis_up) == 0
        for: 30s
        labels: {severity: page}
        annotations:
          summary: A process cannot reach MySQL or Redis. Run "doorbuster doctor" to find the cause. You do not need to restart Doorbuster after the fix.
      - alert: DoorbusterNoWorker
        expr: max by (job) (doorbuster_workers) == 0
        for: 30s
        labels: {severity: page}
        annotations:
          summary: No worker is running, so new orders stay queued and unpaid orders do not expire. Start a worker.
      - alert: DoorbusterOrdersWaiting
        expr: max by (job) (doorbuster_oldest_queued_seconds) > 15
        for: 15s
        labels: {severity: page}
        annotations:
          summary: Some orders have been queued for more than 15 s. Check that MySQL is healthy, and that the task queue is not paused.
      - alert: DoorbusterDoorFailing
        expr: >-
          sum by (job) (rate(doorbuster_requests_total{outcome=~"busy|unavailable|internal"}[1m]))
          / sum by (job) (rate(doorbuster_requests_total[1m])) > 0.01
        # This must be shorter than the rate's one-minute window. Otherwise, a sale that fails within seconds would never fire the alert.
        for: 15s
        labels: {severity: page}
        annotations:
          summary: More than 1% of the requests to the doors fail with a 5xx status. Read the doors' logs to find the cause.
      - alert: DoorbusterDatabaseRestored
        # A worker may detect the restore before it is first scraped, and increase() would miss that.
        # The part after "or" covers that case.
        expr: >-
          increase(doorbuster_restores_total[15m]) > 0
          or (doorbuster_restores_total > 0 unless doorbuster_restores_total offset 15m)
        labels: {severity: page}
        annotations:
          summary: MySQL has lost committed data, so Doorbuster has paused a sale. Follow "Restoring MySQL" in docs/runbook.md.
      - alert: DoorbusterDrawOverdue
        # A draw needs about one second to write the places of 10,000 waiting orders. This rule allows twice that time.
        expr: >-
          max by (job) (doorbuster_draw_overdue_seconds) > 30 + max by (job) (doorbuster_waiting_orders) / 5000
        labels: {severity: page}
        annotations:
          summary: A draw has not finished on time. Check that a worker is running, that MySQL and Redis are reachable, and that no older orders are still queued.
      - alert: DoorbusterGateBehind
        expr: max by (job) (doorbuster_gate_lag_entries) > 100
        for: 1m
        labels: {severity: ticket}
        annotations:
          summary: A sale's gate in Redis is far behind its journal in MySQL. Check whether Redis is out of memory, and read the workers' logs.
      - alert: DoorbusterGateRebuilt
        # A worker that starts with an empty Redis rebuilds the gates before it is first scraped, and increase() would miss that.
        # The part after "or" covers that case.
        expr: >-
          sum by (job) (increase(doorbuster_rebuilds_total[15m])) > 0
          or sum by (job) (doorbuster_rebuilds_total unless doorbuster_rebuilds_total offset 15m) > 0
        labels: {severity: ticket}
        annotations:
          summary: A sale's gate in Redis was rebuilt from MySQL. If nobody started a repair, find out why Redis lost data.
      - alert: DoorbusterOrdersFailing
        # A worker that starts with a backlog may record failed orders before it is first scraped, and increase() would miss that.
        # The part after "or" covers that case.
        expr: >-
          sum by (job, reason) (increase(doorbuster_rollbacks_total[15m])) > 0
          or sum by (job, reason) (doorbuster_rollbacks_total unless doorbuster_rollbacks_total offset 15m) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Some orders were accepted and then failed, with the reason {{ $labels.reason }}. To list them, run 'doorbuster sale export SALE orders --status failed'."
      - alert: DoorbusterExpiryHeld
        expr: max by (job) (doorbuster_expiry_held_sales) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Unpaid orders are not expiring. This is normal for a while after an outage. At other times, it means that no door can reach both MySQL and Redis.
      - alert: DoorbusterWebhookBehind
        expr: max by (job) (doorbuster_webhook_lag_seconds) > 300
        labels: {severity: ticket}
        annotations:
          summary: Webhook delivery is more than five minutes behind. No event is lost, because events stay in MySQL until your shop accepts them.

      - alert: DoorbusterShopSilent
        expr: min by (job) (doorbuster_shop_silent_seconds) > 60
        labels: {severity: page}
        annotations:
          summary: No shop process is reading the door's events, so no mails are sent and no refunds are made. Start "doorbuster shop", and read its log.

      - alert: DoorbusterShopJobsWaiting
        # After a large draw, the mails for those who were not drawn may wait for hours.
        expr: >-
          max by (job, queue) (doorbuster_shop_oldest_job_seconds{queue!="mail-other"}) > 300
          or max by (job, queue) (doorbuster_shop_oldest_job_seconds{queue="mail-other"}) > 6 * 3600
        labels: {severity: page}
        annotations:
          summary: "The shop's jobs in the queue {{ $labels.queue }} are delayed. The admin listener's page /queues/ shows their errors."

      - alert: DoorbusterShopRefundFailed
        expr: max by (job, queue) (doorbuster_shop_failed_jobs{queue=~"refunds|checkouts"}) > 0
        labels: {severity: ticket}
        annotations:
          summary: "The shop has given up a job in the queue {{ $labels.queue }}. Follow 'A failed refund' in docs/shop.md."

      - alert: DoorbusterShopMailsFailed
        # Some buyers always mistype their addresses. But a winner's address has already received a code.
        expr: >-
          max by (job, queue) (doorbuster_shop_failed_jobs{queue="mail-winners"}) > 0
          or max by (job, queue) (doorbuster_shop_failed_jobs{queue=~"mail-codes|mail-other"}) > 100
        labels: {severity: ticket}
        annotations:
          summary: The shop has given up some mails. Run "doorbuster doctor" beside the shop, and check your mail provider's limits.
