package chaos_test

import (
	"fmt"
	"time"

	"doorbuster/sale"
	"doorbuster/test/rig"
)

// stuckSale is a sale whose orders cannot be written to MySQL, because a broken trigger makes every write fail. The
// test creates the trigger before the first fault, and removes the trigger after all other checks. So the other checks
// also prove that this sale does not block other sales.
type stuckSale struct {
	orders []sale.OrderID
	repair func()
}

func (c *crowd) openStuckSale() {
	door := c.doors[0]
	door.Open(200, rig.Named("stuck"))
	c.stuck.repair = c.stores.FailOrdersOf("stuck", rig.MissingTable)
	for i := range 200 {
		c.stuck.orders = append(c.stuck.orders, door.OrderFrom("stuck", fmt.Sprint(i)).Is("202").Order().ID)
	}
}

// checkStuckSale checks that the sale "stuck", which has a broken MySQL trigger, does not delay another sale. It then
// removes the trigger, and waits until all orders of the sale "stuck" are recorded. This proves that none of those
// orders was lost during the faults.
func (c *crowd) checkStuckSale() {
	door := c.doors[0]
	door.Restock(5).Is("200")
	rig.MedianWithin(c.t, time.Second, "an order is recorded while another sale is stuck", func() { door.Buy("judge") })

	rig.Equal(c.t, "stuck orders that failed", c.stores.Count(`SELECT COUNT(*) FROM failures
		WHERE sale_id = (SELECT id FROM sales WHERE slug = 'stuck')`), 0)
	c.stuck.repair()
	c.awaitRecorded(c.stuck.orders)
}
