package sale

import "time"

// Extend gives an unpaid order a later deadline.
type Extend struct {
	ID    OrderID
	By    Actor
	PayBy time.Time
}

func (c Extend) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c Extend) decide(w *WorkingSet) Result {
	o, ok := w.Orders[c.ID]
	switch {
	case !ok:
		return Result{Err: ErrOrderNotFound}
	case o.Status != Unpaid:
		return Result{Err: Errorf(WrongStatus, "the order is %s; only an unpaid order can be extended", o.Status)}
	case c.PayBy.Equal(o.PayBy):
		return Result{Order: o, Repeat: true}
	case c.PayBy.Before(o.PayBy):
		current := o.PayBy.Format(time.RFC3339Nano)
		return Result{Err: Errorf(InvalidRequest, "pay_by must be later than the order's, which is %s", current)}
	case c.PayBy.Sub(w.now) > MaxSeconds*time.Second:
		return Result{Err: Errorf(InvalidRequest, "pay_by must be within a year")}
	}
	o.PayBy = c.PayBy
	return w.put(Change{Kind: OrderExtended, By: c.By, Order: o})
}

// Expire expires an order, if it is still unpaid and overdue.
type Expire struct {
	ID OrderID
	// Undelivered is the time of the oldest event that the webhook has not taken, or zero if there is none.
	Undelivered time.Time
}

func (c Expire) needs(n *Needs) {
	n.Orders = append(n.Orders, c.ID)
	n.Heartbeat = true
}

func (c Expire) decide(w *WorkingSet) Result {
	o := w.Orders[c.ID]
	suspended := w.Sale.Restored || w.Sale.ExpirySuspended(w.Heartbeat, w.now) || o.AwaitsWebhook(c.Undelivered, w.now)
	if o.Status != Unpaid || suspended || o.PayBy.After(w.Sale.LatestOverdue(w.Heartbeat, w.now)) {
		return Result{Order: o, Repeat: true}
	}
	o.Status = Expired
	return w.putEnded(Change{Kind: OrderExpired, By: ByWorker, Order: o})
}

// A buyer on the waiting list learns of their turn from the shop, and the shop learns of it from the webhook. So the
// payment window of a served order really begins when the webhook has delivered its event order.unpaid.
const (
	// maxWebhookWait bounds for how long an undelivered event keeps an order from expiring.
	maxWebhookWait = time.Hour
	// toleratedWebhookDelay is the longest delay of that event for which the order is not extended.
	toleratedWebhookDelay = 5 * time.Second
)

// AwaitsWebhook reports whether the order must not expire, because the shop has not been told that it was served.
// undelivered is the time of the oldest event that the webhook has not taken, or zero if there is none.
func (o Order) AwaitsWebhook(undelivered, now time.Time) bool {
	return !undelivered.IsZero() && !o.ServedAt.Before(undelivered) && now.Sub(o.ServedAt) < maxWebhookWait
}

// RestartLateWindows returns a command for each of the events that tells the shop too late of a served order.
func RestartLateWindows(events []Event, delivered time.Time) (commands []Command) {
	for i := range events {
		o := &events[i].Order
		if events[i].Kind == OrderUnpaid && !o.ServedAt.IsZero() && delivered.Sub(o.ServedAt) > toleratedWebhookDelay {
			commands = append(commands, RestartWindow{ID: o.ID})
		}
	}
	return commands
}

// RestartWindow gives a served order a full payment window from now. It does so only once for each order.
type RestartWindow struct{ ID OrderID }

func (c RestartWindow) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c RestartWindow) decide(w *WorkingSet) Result {
	o := w.Orders[c.ID]
	payBy := w.now.Add(seconds(w.Sale.PaymentWindow))
	if o.Status != Unpaid || o.ServedAt.IsZero() || !payBy.After(o.PayBy) {
		return Result{Order: o, Repeat: true}
	}
	o.PayBy = payBy
	o.ServedAt = time.Time{}
	return w.put(Change{Kind: OrderExtended, By: ByWorker, Note: "the webhook told the shop late", Order: o})
}
