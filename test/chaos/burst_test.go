package chaos_test

import (
	"fmt"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

const (
	burstConnections = 256
	burstOrders      = 8 // the number of orders on each connection
	burstStock       = 1500
)

// The burst method runs a sale whose buyers all order at once and without pauses. The purpose is to have many queued
// orders and large batches while faults are injected. If n is odd, the sale has a waiting list.
func (c *crowd) burst(n int) {
	slug := fmt.Sprint("burst-", n)
	c.open(slug, 20*time.Second, func(s *wire.NewSale) {
		s.Items[0].Stock = burstStock
		s.WaitingList = n%2 == 1
	})
	rig.AtOnce(burstConnections, func(int) bool {
		for range burstOrders {
			request := c.requests.Add(1)
			order := wire.NewOrder{Buyer: new(fmt.Sprint("rusher-", request/2)), SKU: "shoe"}
			if o, accepted := c.order(slug, fmt.Sprint(request), order); accepted && request%8 == 0 {
				c.pay(o.ID, "first")
			}
		}
		return true
	})
}
