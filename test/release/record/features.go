package main

import "fmt"

// longWindow contains sale settings under which an unpaid order expires only after two years.
var longWindow = fmt.Sprintf(`"currency": "EUR", "starts_at": "2020-01-01T00:00:00Z", "limit_per_buyer": 3,
	"payment_window_seconds": %d, "payment_grace_seconds": %d`, year, year)

// sellBaskets creates orders with several lines, pools and metadata. It also changes one order's lines, and refunds
// part of a payment.
func (s *shop) sellBaskets() {
	s.admin("POST /v1/sales", `{"slug": "gig", `+longWindow+`, "ends_at": "2099-01-01T00:00:00Z", "max_lines": 3,
		"pools": [{"name": "hall", "stock": 6}, {"name": "front", "stock": 2}], "items": [
		{"sku": "adult", "price_minor": 4000, "stock": 9, "pools": ["hall"]},
		{"sku": "child", "price_minor": 1500, "stock": 9, "pools": ["hall"]},
		{"sku": "vip", "price_minor": 9000, "stock": 9, "pools": ["hall", "front"]}]}`)
	basket := func(buyer, members string) string {
		id := read(s.send("gig", fmt.Sprintf(`{"buyer": %q, %s}`, buyer, members))).ID
		s.awaitStatus(id, "unpaid")
		return id
	}
	family := basket("ann", `"lines": [{"sku": "adult", "quantity": 2}, {"sku": "child"}], "metadata": {"name": "名前"}`)
	s.act(family, "payments", `{"reference": "ch_gig"}`)
	s.act(family, "change", `{"version": 3, "lines": [{"sku": "adult"}, {"sku": "child", "quantity": 2}]}`)
	s.act(family, "refunds", `{"reference": "ch_gig", "refund_reference": "re_1", "amount_minor": 2500}`)
	couple := basket("bob", `"lines": [{"sku": "vip"}, {"sku": "adult"}], "metadata": {"seat": "1"}`)
	s.backend("PATCH /v1/orders/"+couple, `{"metadata": {"seat": "2"}}`)
	s.admin("POST /v1/sales/gig/pools/front/stock", `{"delta": 1}`)
}

// fillAWaitingList creates a sale with a waiting list. One order on the list receives its unit, and three orders keep
// waiting. One of those three belongs to a blocked buyer.
func (s *shop) fillAWaitingList() {
	s.create("waitlist", longWindow+`, "waiting_list": true`)
	first := s.buy("waitlist", "first", "靴下", "unpaid")
	served := s.buy("waitlist", "served", "靴下", "waiting")
	for _, buyer := range []string{"blocked", "ann", "last"} {
		s.buy("waitlist", buyer, "靴下", "waiting")
	}
	s.admin("PUT /v1/sales/waitlist/blocked/blocked", "")
	s.act(first, "cancel", `{}`)
	s.awaitStatus(served, "unpaid")
}

// runDraws creates one sale whose draw is still in the future, and one sale whose draw has been made.
func (s *shop) runDraws() {
	for _, slug := range []string{"undrawn", "drawn"} {
		s.create(slug, longWindow+`, "draw_at": "2098-01-01T00:00:00Z"`)
		for i, buyer := range []string{"ann", "bob", "cat", "dan"} {
			s.awaitStatus(read(s.order(slug, buyer, "靴下", 1, fmt.Sprintf(`"chances": %d`, i+1))).ID, "waiting")
		}
	}
	s.admin("PATCH /v1/sales/drawn", `{"draw_at": "2021-01-01T00:00:00Z"}`)
	await("the draw is made", func() bool {
		return s.count(`SELECT unpaid FROM sales WHERE slug = 'drawn'`) == 1
	})
}
