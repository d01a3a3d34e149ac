package sale

// Cancel ends an order, and puts the order's held units back on sale.
type Cancel struct {
	ID   OrderID
	By   Actor
	Note string

	EvenIfConfirmed bool
	// WriteOff removes the order's units from the stock, instead of putting them back on sale.
	WriteOff bool
	// Fee is the amount that the shop keeps from the order's payments.
	Fee int64
}

// CheckStatus returns an error if this command cannot cancel an order with the given status.
func (c Cancel) CheckStatus(status Status) error {
	switch {
	case status == Failed:
		return Errorf(WrongStatus, "the order has failed, so there is nothing to cancel")
	case status == Confirmed && !c.EvenIfConfirmed:
		const detail = "the order is confirmed; only the shop can cancel it, by setting even_if_confirmed"
		return Errorf(WrongStatus, detail)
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
	if err := c.checkFee(o); err != nil {
		return Result{Err: err}
	}
	if o.Status == Cancelled {
		return Result{Order: o, Repeat: true}
	}
	// If c.WriteOff is set, remove the order's units from the stock, but only if the order still holds them. An expired
	// order has already released its units, and the units may now belong to another order.
	//
	// Lowering the stock and cancelling the order are two changes, which may be written to different journal entries.
	// Lower the stock first. If the order were cancelled first, its units would briefly be free, and another buyer
	// could order them.
	if c.WriteOff && o.Status.Holds() {
		w.writeOff(o.Lines, Change{By: c.By, Note: c.Note})
	}
	o.Status = Cancelled
	return w.putEnded(Change{Kind: OrderCancelled, By: c.By, Note: c.Note, Order: o}, c.Fee)
}

// checkFee returns an error if the shop cannot keep c.Fee from the order's payments.
func (c Cancel) checkFee(o Order) error {
	kept := o.Fee()
	switch {
	case o.Status == Cancelled && c.Fee != 0 && c.Fee != kept:
		return Errorf(WrongStatus, "the order was already cancelled, with keep_minor %d", kept)
	case o.Status != Cancelled && c.Fee > o.Paid():
		const detail = "keep_minor must be at most %d, which is the amount that has been paid toward the order"
		return Errorf(InvalidRequest, detail, o.Paid())
	}
	return nil
}
