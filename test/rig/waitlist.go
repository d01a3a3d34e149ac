package rig

import (
	"time"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// WaitingList turns on a sale's waiting list.
func WaitingList(s *wire.NewSale) { s.WaitingList = true }

// DrawIn sets the time of a sale's draw to the current time plus "wait". If the sale has no limit per buyer, DrawIn
// also sets that limit to 1.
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

// AwaitDraw waits until the sale's draw has ranked all lots. AwaitDraw then verifies the draw from the draw's public
// data, and returns the result.
func (s *Shop) AwaitDraw() client.VerifiedDraw {
	s.t.Helper()
	Eventually(s.t, "the draw is made", func() bool { return s.Sale().Draw.State == "drawn" })
	return Must(client.VerifyDraw(s.t.Context(), s.Anyone.URL+"/v1/sales/"+Slug))(s.t)
}

// StillWaits checks that a waiting order does not get units. It first waits until the workers have processed the
// waiting list, which they do after every change to the sale. It then checks that the order is still waiting.
func (s *Shop) StillWaits(id sale.OrderID) {
	s.t.Helper()
	s.AwaitEmptyBacklog()
	Eventually(s.t, "a worker has looked at the waiting list", func() bool {
		return s.Count(`SELECT COUNT(*) FROM sales WHERE job_due_ms BETWEEN 1 AND ?`, time.Now().UnixMilli()) == 0
	})
	s.Poll(id).Is("200").Has(`{"status": "waiting"}`)
}
