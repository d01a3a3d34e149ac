package rig

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Act sends the backend's cancel, extend, payments or refunds for an order.
func (s *Shop) Act(id sale.OrderID, action, body string) Reply {
	s.t.Helper()
	return s.Backend.Do("POST /v1/orders/"+string(id)+"/"+action, body)
}

// Pay reports a payment of the order's total.
func (s *Shop) Pay(id sale.OrderID, reference string) Reply {
	s.t.Helper()
	return s.Act(id, "payments", JSON(wire.NewPayment{Reference: reference}))
}

// Change changes the sale's settings.
func (s *Shop) Change(body string) Reply {
	s.t.Helper()
	return s.Admin.Do("PATCH /v1/sales/"+Slug, body)
}

// Restock changes the stock of shoes, under a new key.
func (s *Shop) Restock(delta int) Reply {
	s.t.Helper()
	return s.Admin.Do("POST /v1/sales/"+Slug+"/items/shoe/stock", fmt.Sprintf(`{"delta": %d}`, delta), "Idempotency-Key: "+rand.Text())
}

// End ends the sale, long enough ago for it to close without delay.
func (s *Shop) End() {
	s.t.Helper()
	s.Change(JSON(wire.SaleChange{EndsAt: new(wire.Time(time.Now().Add(-time.Minute)))})).Is("200")
}

// CloseOut ends the sale, and waits until it is closed and has left Redis.
func (s *Shop) CloseOut() {
	s.t.Helper()
	s.End()
	Within(s.t, 15*time.Second, "the sale is closed", func() bool {
		return s.Sale().State == sale.Closed && len(s.Keys("doorbuster:{", ":"+Slug+"}:items")) == 0
	})
}

// Events reads the whole feed.
func (s *Shop) Events() (events []wire.Event) {
	s.t.Helper()
	for after := ""; ; {
		page := Decode[wire.Events](s.Backend.Get("/v1/sales/" + Slug + "/events?limit=1000&after=" + after))
		if len(page.Events) == 0 {
			return events
		}
		events, after = append(events, page.Events...), page.Next
	}
}

// Types returns the events' types, with spaces between them.
func Types(events []wire.Event) string {
	return strings.Join(wire.Each(events, func(e wire.Event) string { return string(e.Type) }), " ")
}
