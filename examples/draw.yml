# A drop at which speed buys nothing. Everyone who orders until draw_at is in the draw.
slug: raffle
title: The collaboration, by draw
currency: EUR
starts_at: 2026-03-01 10:00 +01:00
draw_at: 2036-03-01 10:00 +01:00
ends_at: 2036-03-02 10:00 +01:00   # until then, what winners do not pay for goes to the next in line
limit_per_buyer: 1
payment_window_seconds: 3600       # winners may not be at their screens
early_starts_at: 2026-02-28 10:00 +01:00
early_scope: member                # a token with this scope may enter a day sooner
items:
  - {sku: size-42, name: Size 42, price_minor: 18900, stock: 60}
  - {sku: size-43, name: Size 43, price_minor: 18900, stock: 40}
