package rig

import (
	"time"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// WaitingList gives a sale one.
func WaitingList(s *wire.NewSale) { s.WaitingList = true }

// DrawIn gives a sale a draw after so long, and a limit of 1 unless it has one.
func DrawIn(wait time.Duration) func(*wire.NewSale) {
	return func(s *wire.NewSale) {
		s.DrawAt = wire.Time(time.Now().Add(wait))
		s.LimitPerBuyer = max(1, s.LimitPerBuyer)
	}
}

// DrawNow is the change to a sale that makes its draw due.
const DrawNow = `{"draw_at": "2020-01-01T00:00:00Z"}`

// Join orders such lines, and checks that the order comes to wait.
func (s *Shop) Join(buyer, lines string) wire.Order {
	s.t.Helper()
	o := s.BuyBasket(buyer, lines)
	Equal(s.t, buyer+"'s order", o.Status, sale.Waiting)
	return o
}

// Drawn waits until the sale's draw has given its places, and works it out again from what is published.
func (s *Shop) Drawn() client.Drawn {
	s.t.Helper()
	Eventually(s.t, "the draw is made", func() bool { return s.Sale().Draw.State == "drawn" })
	return Must(client.VerifyDraw(s.t.Context(), s.Anyone.URL+"/v1/sales/"+Slug))(s.t)
}

// StillWaits waits until the sale has no work due, and checks that the order has not been served. Every change makes a
// waiting list due, and it stays due until a worker has looked at it.
func (s *Shop) StillWaits(id sale.OrderID) {
	s.t.Helper()
	s.Drained()
	Eventually(s.t, "a worker has looked at the waiting list", func() bool {
		return s.Count(`SELECT COUNT(*) FROM sales WHERE job_due_ms BETWEEN 1 AND ?`, time.Now().UnixMilli()) == 0
	})
	s.Poll(id).Is("200").Has(`{"status": "waiting"}`)
}
