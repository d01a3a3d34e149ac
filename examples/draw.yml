# A sale in which ordering quickly gives no advantage. Everyone who orders before draw_at takes part in a draw.
slug: raffle
title: The collaboration, by draw
currency: EUR
starts_at: 2026-03-01 10:00 +01:00
draw_at: 2036-03-01 10:00 +01:00
ends_at: 2036-03-02 10:00 +01:00   # Until this time, units that winners do not pay for go to the next buyers on the waiting list.
limit_per_buyer: 1
payment_window_seconds: 3600       # Winners get an hour to pay, because they may not be online during the draw.
early_starts_at: 2026-02-28 10:00 +01:00
early_scope: member                # A buyer whose token has this scope can enter the draw one day earlier. The kit needs this setting for early access.
# To sell this raffle in Doorbuster's own shop (docs/shop.md), add this line:
# shop: {ship_to: [DE, AT], shipping: 4.95}
items:
  - {sku: size-42, name: Size 42, price_minor: 18900, stock: 60}
  - {sku: size-43, name: Size 43, price_minor: 18900, stock: 40}
