slug: spring
title: Spring drop
currency: EUR
starts_at: 2026-03-01 10:00 +01:00
ends_at: 2036-03-01 11:00 +01:00
limit_per_buyer: 2            # The most units that one buyer can order, counted over all items. 0 means no limit.
payment_window_seconds: 600   # The time that a buyer has to pay. With 0, orders are confirmed immediately.
