package rig

import (
	"crypto/rand"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// OneShoe returns the lines of an order for one unit of the default item, "shoe".
func OneShoe() sale.RequestedLines { return sale.RequestedLines{{SKU: "shoe", Quantity: 1}} }

// Order orders one shoe for the buyer, with a new idempotency key.
func (s *Shop) Order(buyer string) Reply {
	s.t.Helper()
	return s.OrderWith(rand.Text(), wire.NewOrder{Buyer: &buyer, SKU: "shoe"})
}

// OrderWith sends an order to the default sale, using the backend's API key and the given idempotency key.
func (s *Shop) OrderWith(key string, order wire.NewOrder) Reply {
	s.t.Helper()
	return s.Backend.Order(Slug, key, JSON(order))
}

// Order sends an order with the given idempotency key and JSON body to a sale.
func (c Caller) Order(slug, key, body string) Reply {
	c.T.Helper()
	return c.Do("POST /v1/sales/"+slug+"/orders", body, "Idempotency-Key: "+key)
}

// OrderFrom places an order for one shoe in the given sale. Each call uses a new idempotency key.
func (s *Shop) OrderFrom(slug, buyer string) Reply {
	s.t.Helper()
	return s.Backend.Order(slug, rand.Text(), JSON(wire.NewOrder{Buyer: &buyer, SKU: "shoe"}))
}

// Poll requests the order's current state from the door.
func (s *Shop) Poll(id sale.OrderID) Reply {
	s.t.Helper()
	return s.Backend.Get("/v1/orders/" + string(id))
}

// Await waits until the order has the given status, and returns the order.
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

// Act sends POST /v1/orders/{id}/{action} with the backend's API key. Examples of actions are "cancel" and "payments".
func (s *Shop) Act(id sale.OrderID, action, body string) Reply {
	s.t.Helper()
	return s.Backend.Do("POST /v1/orders/"+string(id)+"/"+action, body)
}

// Pay reports a payment of the order's total.
func (s *Shop) Pay(id sale.OrderID, reference string) Reply {
	s.t.Helper()
	return s.Act(id, "payments", JSON(wire.NewPayment{Reference: reference}))
}
