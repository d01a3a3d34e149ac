package rig

import (
	"time"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// WaitingList turns on a sale's waiting list.
func WaitingList(s *wire.NewSale) { s.WaitingList = true }

// DrawIn schedules a sale's draw for the given time from now. It also sets the limit per buyer to 1 if the sale has no
// limit.
func DrawIn(wait time.Duration) func(*wire.NewSale) {
	return func(s *wire.NewSale) {
		s.DrawAt = wire.Time(time.Now().Add(wait))
		s.LimitPerBuyer = max(1, s.LimitPerBuyer)
	}
}

// DrawNow is the body of a PATCH request that moves a sale's draw into the past, so that the draw starts at once.
const DrawNow = `{"draw_at": "2020-01-01T00:00:00Z"}`

// Join sends an order like [Shop.BuyBasket], and checks that the order is on the waiting list.
func (s *Shop) Join(buyer, lines string) wire.Order {
	s.t.Helper()
	o := s.BuyBasket(buyer, lines)
	Equal(s.t, buyer+"'s order", o.Status, sale.Waiting)
	return o
}

// AwaitDraw waits until the sale's draw has assigned all places. It then verifies the draw from the public data, and
// returns the result.
func (s *Shop) AwaitDraw() client.VerifiedDraw {
	s.t.Helper()
	Eventually(s.t, "the draw is made", func() bool { return s.Sale().Draw.State == "drawn" })
	return Must(client.VerifyDraw(s.t.Context(), s.Anyone.URL+"/v1/sales/"+Slug))(s.t)
}

// StillWaits checks that the workers do not give units to a waiting order. Every change to the sale schedules a job
// that processes the waiting list. StillWaits waits until the workers have run that job, and then checks the order.
func (s *Shop) StillWaits(id sale.OrderID) {
	s.t.Helper()
	s.AwaitEmptyBacklog()
	Eventually(s.t, "a worker has looked at the waiting list", func() bool {
		return s.Count(`SELECT COUNT(*) FROM sales WHERE job_due_ms BETWEEN 1 AND ?`, time.Now().UnixMilli()) == 0
	})
	s.Poll(id).Is("200").Has(`{"status": "waiting"}`)
}
