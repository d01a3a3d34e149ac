package chaos_test

import (
	"fmt"
	"time"

	"doorbuster/sale"
	"doorbuster/test/rig"
)

// stuckSale is a sale whose orders MySQL cannot write, because of a broken trigger. The trigger is created before the
// first fault, and is removed only after all other checks. So the test also proves that such a sale does not block
// other sales.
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

// checkStuckSale checks that the stuck sale does not delay another sale. It then removes the broken trigger, and checks
// that the stuck orders have survived every fault.
func (c *crowd) checkStuckSale() {
	door := c.doors[0]
	door.Restock(5).Is("200")
	rig.MedianWithin(c.t, time.Second, "an order is recorded while another sale is stuck", func() { door.Buy("judge") })

	rig.Equal(c.t, "stuck orders that failed", c.stores.Count(`SELECT COUNT(*) FROM failures
		WHERE sale_id = (SELECT id FROM sales WHERE slug = 'stuck')`), 0)
	c.stuck.repair()
	c.awaitRecorded(c.stuck.orders)
}
