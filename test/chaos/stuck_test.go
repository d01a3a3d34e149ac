package chaos_test

import (
	"fmt"
	"time"

	"doorbuster/sale"
	"doorbuster/test/rig"
)

// stuckSale is one whose orders MySQL cannot take, from before the first fault until all else has been judged. So
// whatever the other sales achieve, they achieve beside it.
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

// checkStuckSale checks P8, and then that the stuck orders have survived every fault.
func (c *crowd) checkStuckSale() {
	door := c.doors[0]
	door.Restock(5).Is("200")
	rig.Usually(c.t, time.Second, "P8: an order is recorded beside a stuck sale", func() { door.Buy("judge") })

	rig.Equal(c.t, "stuck orders that were given up", c.stores.Count(`SELECT COUNT(*) FROM failures
		WHERE sale_id = (SELECT id FROM sales WHERE slug = 'stuck')`), 0)
	c.stuck.repair()
	c.awaitRecorded(c.stuck.orders)
}
