package sale

// Cancel ends an order, and puts the units that it holds back on sale.
type Cancel struct {
	ID   OrderID
	By   Actor
	Note string

	EvenIfConfirmed bool
	// WriteOff takes the order's units out of the stock instead.
	WriteOff bool
}

// CheckStatus returns why an order in that status cannot be cancelled, or nil.
func (c Cancel) CheckStatus(status Status) error {
	switch {
	case status == Failed:
		return Errorf(WrongStatus, "the order is failed, and holds nothing to cancel")
	case status == Confirmed && !c.EvenIfConfirmed:
		return Errorf(WrongStatus, "the order is confirmed; only the shop can cancel it, with even_if_confirmed")
	}
	return nil
}

func (c Cancel) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c Cancel) decide(w *WorkingSet) Result {
	o, ok := w.Orders[c.ID]
	if !ok {
		return Result{Err: ErrOrderNotFound}
	}
	if err := c.CheckStatus(o.Status); err != nil {
		return Result{Order: o, Err: err}
	}
	if o.Status == Cancelled {
		return Result{Order: o, Repeat: true}
	}
	// An expired order has given its units back, and they may be another's by now.
	// The stock falls first, so that no journal entry ends with them on sale.
	if c.WriteOff && o.Status.Holds() {
		w.writeOff(o.Lines, Change{By: c.By, Note: c.Note})
	}
	o.Status = Cancelled
	return w.putEnded(Change{Kind: OrderCancelled, By: c.By, Note: c.Note, Order: o})
}
