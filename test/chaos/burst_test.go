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

// burst runs a sale whose buyers all order at once and without pauses. So the injected faults happen while many orders
// are queued and are processed in large batches. Half of the calls create a sale with a waiting list.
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
