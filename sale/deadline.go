package sale

import "time"

// Extend gives an unpaid order a later deadline.
type Extend struct {
	ID    OrderID
	By    Actor
	PayBy time.Time
}

func (c Extend) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c Extend) decide(b *Book) Result {
	o, ok := b.Orders[c.ID]
	switch {
	case !ok:
		return Result{Err: ErrOrderNotFound}
	case o.Status != Unpaid:
		return Result{Err: Errorf(WrongStatus, "the order is %s; only an unpaid order can be extended", o.Status)}
	case !c.PayBy.After(o.PayBy):
		current := o.PayBy.Format(time.RFC3339Nano)
		return Result{Err: Errorf(InvalidRequest, "pay_by must be later than the order's, which is %s", current)}
	case c.PayBy.Sub(b.now) > MaxSeconds*time.Second:
		return Result{Err: Errorf(InvalidRequest, "pay_by must be within a year")}
	}
	o.PayBy = c.PayBy
	return b.put(Change{Kind: OrderExtended, By: c.By, Order: o})
}

// Expire expires an order, if it is still unpaid and overdue.
type Expire struct{ ID OrderID }

func (c Expire) needs(n *Needs) {
	n.Orders = append(n.Orders, c.ID)
	n.Pulse = true
}

func (c Expire) decide(b *Book) Result {
	o := b.Orders[c.ID]
	held := b.Sale.Restored || b.Sale.ExpiryHeld(b.Pulse, b.now)
	if o.Status != Unpaid || held || o.PayBy.After(b.Sale.LatestOverdue(b.Pulse, b.now)) {
		return Result{Order: o, Repeat: true}
	}
	o.Status = Expired
	return b.putEnded(Change{Kind: OrderExpired, By: ByWorker, Order: o})
}
