package sale

import "time"

// Record turns a reservation into an order, or into a failure if stock or a
// limit forbids it. Window, pause and price were settled at the reservation.
type Record struct {
	Order Order
	// Rejected says that the database has refused the order's row.
	Rejected bool
}

// Records returns the command that records each of the reservations.
func Records(orders []Order) []Command {
	commands := make([]Command, len(orders))
	for i, o := range orders {
		commands[i] = Record{Order: o}
	}
	return commands
}

// After returns the commands that act on an order. One that is still queued is
// recorded first.
func After(o Order, command Command) []Command {
	if o.Status == Queued {
		return []Command{Record{Order: o}, command}
	}
	return []Command{command}
}

func (c Record) needs(n *Needs) {
	n.Orders = append(n.Orders, c.Order.ID)
	n.SKUs = append(n.SKUs, c.Order.SKU)
	n.takesHolds = true
}

func (c Record) decide(b *Book) Result {
	if settled, ok := b.Orders[c.Order.ID]; ok {
		return Result{Order: settled, Repeat: true}
	}
	o, kind := c.Order, OrderConfirmed
	if o.Reason = b.obstacle(o); c.Rejected {
		o.Reason = Rejected
	}
	switch {
	case o.Reason != "":
		o.Status, kind = Failed, OrderFailed
	case b.Sale.PaymentWindow > 0:
		o.Status, kind = Unpaid, OrderUnpaid
		o.PayBy = b.now.Add(time.Duration(b.Sale.PaymentWindow) * time.Second)
	default:
		o.Status = Confirmed
	}
	return b.put(Change{Kind: kind, By: ByWorker, Order: o})
}
