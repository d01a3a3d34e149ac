package chaos_test

import (
	"fmt"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

const (
	burstConnections = 256
	burstOrders      = 8 // on each
	burstStock       = 1500
)

// burst holds a sale whose crowd comes all at once and never pauses, so that faults meet a backlog and large
// batches. Every other one has a waiting list.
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
