package sale

// The Record command writes an order that the gate has accepted into the ledger. The order fails if the buyer would
// exceed a limit. If too few units are free, the order joins the waiting list. If the sale has no waiting list, such an
// order fails.
//
// The command does not check the prices, the sale's start and end, or whether the sale is paused. The gate made these
// checks when it accepted the order.
type Record struct {
	Order Order
	// Rejected is true if the database has rejected the order's row. The order is then recorded as failed.
	Rejected bool
}

// The Records function returns one [Record] command for each order.
func Records(orders []Order) []Command {
	commands := make([]Command, len(orders))
	for i, o := range orders {
		commands[i] = Record{Order: o}
	}
	return commands
}

// RecordedFirst returns a list with the given command. If the order is not in the ledger yet (its status is Queued),
// the list starts with a [Record] command.
func RecordedFirst(o Order, command Command) []Command {
	if o.Status == Queued {
		return []Command{Record{Order: o}, command}
	}
	return []Command{command}
}

func (c Record) needs(n *Needs) {
	n.Orders = append(n.Orders, c.Order.ID)
	n.AddItemsOf(c.Order)
	accepted := reservation{buyer: c.Order.Buyer, lines: c.Order.Lines, identities: c.Order.Identities}
	n.reservations = append(n.reservations, accepted)
	n.takesUnits = true
	n.mayBypassWaitlist = n.mayBypassWaitlist || c.Order.Joined == 0
}

func (c Record) decide(w *WorkingSet) Result {
	if recorded, ok := w.Orders[c.Order.ID]; ok {
		return Result{Order: recorded, Repeat: true}
	}
	o := c.Order
	priority := o.Priority()
	if w.mustWait(o) {
		// The stock check below normally subtracts the units that earlier waiting orders need. An empty priority turns
		// that subtraction off. This is safe, because this order gets no units now and only joins the waiting list.
		priority = Priority{}
	}
	var reason Code
	var note string
	if refusal := w.checkNewHold(o, priority); refusal != nil {
		reason = refusal.Code
		if reason == LimitReached {
			note = refusal.Detail // tells operators which limit it was
		}
	}
	if c.Rejected {
		reason = Rejected
	}
	switch {
	case reason == "" && !w.mustWait(o):
		return w.grantUnits(o)
	case reason == "" || reason == SoldOut && w.Sale.WaitingList:
		if w.waitlistHasRoomFor(o.Lines) || w.claimOverflow(o.Lines) {
			return w.joinWaitlist(o)
		}
		reason = SoldOut
	}
	o.Status = Failed
	o.Reason = reason
	return w.put(Change{Kind: OrderFailed, By: ByWorker, Note: note, Order: o})
}

// grantUnits gives an order its units and starts its payment window. If the sale has no payment window, the order is
// confirmed at once.
func (w *WorkingSet) grantUnits(o Order) Result {
	if w.Sale.PaymentWindow == 0 {
		o.Status = Confirmed
		return w.put(Change{Kind: OrderConfirmed, By: ByWorker, Order: o})
	}
	if w.Sale.Totals.Unpaid == 0 {
		w.Sale.UnpaidSince = w.now
	}
	o.Status = Unpaid
	o.PayBy = w.now.Add(seconds(w.Sale.PaymentWindow))
	return w.put(Change{Kind: OrderUnpaid, By: ByWorker, Order: o})
}
