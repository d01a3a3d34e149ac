package rig

import (
	"crypto/rand"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// OneShoe returns the lines of the usual request.
func OneShoe() sale.RequestedLines { return sale.RequestedLines{{SKU: "shoe", Quantity: 1}} }

// Order orders one shoe for the buyer, under a new key.
func (s *Shop) Order(buyer string) Reply {
	s.t.Helper()
	return s.OrderWith(rand.Text(), wire.NewOrder{Buyer: &buyer, SKU: "shoe"})
}

// OrderWith sends an order as the backend.
func (s *Shop) OrderWith(key string, order wire.NewOrder) Reply {
	s.t.Helper()
	return s.Backend.Order(Slug, key, JSON(order))
}

// Order sends an order's body to a sale.
func (c Caller) Order(slug, key, body string) Reply {
	c.T.Helper()
	return c.Do("POST /v1/sales/"+slug+"/orders", body, "Idempotency-Key: "+key)
}

// OrderFrom orders one shoe from the sale that is named, under a new key.
func (s *Shop) OrderFrom(slug, buyer string) Reply {
	s.t.Helper()
	return s.Backend.Order(slug, rand.Text(), JSON(wire.NewOrder{Buyer: &buyer, SKU: "shoe"}))
}

// Poll reads an order.
func (s *Shop) Poll(id sale.OrderID) Reply {
	s.t.Helper()
	return s.Backend.Get("/v1/orders/" + string(id))
}

// Await waits until an order has the status.
func (s *Shop) Await(id sale.OrderID, status sale.Status) (o wire.Order) {
	s.t.Helper()
	Eventually(s.t, "the order is "+string(status), func() bool {
		if reply := s.Poll(id); reply.Outcome() == "200" {
			o = reply.Order()
		}
		return o.Status == status
	})
	return o
}

// Buy orders one shoe for the buyer, and waits until the order is recorded.
func (s *Shop) Buy(buyer string) wire.Order {
	s.t.Helper()
	return s.Recorded(s.Order(buyer))
}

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
