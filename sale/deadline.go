package sale

import "time"

// Extend gives an unpaid order a later deadline.
type Extend struct {
	ID    OrderID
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
	return b.put(Change{Kind: OrderExtended, By: ByBackend, Order: o})
}

// LatestOverdue returns the latest pay_by that has run out, with its grace, at that time.
func (s Settings) LatestOverdue(now time.Time) time.Time {
	return now.Add(-time.Duration(s.PaymentGrace) * time.Second)
}

// Expire expires an order, if it is still unpaid and overdue.
type Expire struct{ ID OrderID }

func (c Expire) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c Expire) decide(b *Book) Result {
	o := b.Orders[c.ID]
	if o.Status != Unpaid || b.Sale.Restored || o.PayBy.After(b.Sale.LatestOverdue(b.now)) {
		return Result{Order: o, Repeat: true}
	}
	o.Status = Expired
	return b.put(Change{Kind: OrderExpired, By: ByWorker, Order: o})
}
