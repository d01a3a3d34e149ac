slug: gig
title: Midsummer concert
currency: EUR
starts_at: 2026-03-01 10:00 +01:00
ends_at: 2036-03-01 11:00 +01:00
limit_per_buyer: 8
payment_window_seconds: 600
max_lines: 4           # One order can contain up to 4 kinds of ticket, for example for a family.
buyer_metadata: true   # Buyers can attach data to an order, such as a name for the guest list.

pools:
  - {name: hall, stock: 500}
  - {name: front, stock: 40}

items:
  - {sku: adult, name: Adult, price: 60.00, stock: 500, pools: [hall]}
  - {sku: child, name: Child, price: 20.00, stock: 100, pools: [hall]}
  - {sku: adult-front, name: "Adult, front rows", price: 90.00, stock: 40, pools: [hall, front]}
  - {sku: child-front, name: "Child, front rows", price: 30.00, stock: 40, pools: [hall, front]}
  - {sku: programme, name: Programme, price: 5.00, stock: 300}
