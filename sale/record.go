package sale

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

// RecordedFirst returns the command on an order, after one that records the order if it is still queued.
func RecordedFirst(o Order, command Command) []Command {
	if o.Status == Queued {
		return []Command{Record{Order: o}, command}
	}
	return []Command{command}
}

func (c Record) needs(n *Needs) {
	n.Orders = append(n.Orders, c.Order.ID)
	n.AddItemsOf(c.Order)
	n.takesHolds = true
}

func (c Record) decide(b *Book) Result {
	if settled, ok := b.Orders[c.Order.ID]; ok {
		return Result{Order: settled, Repeat: true}
	}
	o := c.Order
	if refusal := b.obstacle(o.Buyer, o.Lines, nil); refusal != nil {
		o.Reason = refusal.Code
	}
	if c.Rejected {
		o.Reason = Rejected
	}
	switch {
	case o.Reason != "":
		o.Status = Failed
		return b.put(Change{Kind: OrderFailed, By: ByWorker, Order: o})
	case b.Sale.PaymentWindow > 0:
		if b.Sale.Totals.Unpaid == 0 {
			b.Sale.UnpaidSince = b.now
		}
		o.Status = Unpaid
		o.PayBy = b.now.Add(seconds(b.Sale.PaymentWindow))
		return b.put(Change{Kind: OrderUnpaid, By: ByWorker, Order: o})
	default:
		o.Status = Confirmed
		return b.put(Change{Kind: OrderConfirmed, By: ByWorker, Order: o})
	}
}
