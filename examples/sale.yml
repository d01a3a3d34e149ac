slug: spring
title: Spring drop
currency: EUR
starts_at: 2026-03-01 10:00 +01:00
ends_at: 2036-03-01 11:00 +01:00
limit_per_buyer: 2            # over all items; 0 is no limit
payment_window_seconds: 600   # 0 confirms an order at once
