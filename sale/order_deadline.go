package sale

import "time"

// Extend gives an unpaid order a later payment deadline.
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
		const detail = "pay_by must be later than the order's current deadline, which is %s"
		return Result{Err: Errorf(InvalidRequest, detail, current)}
	case c.PayBy.Sub(w.now) > MaxSeconds*time.Second:
		return Result{Err: Errorf(InvalidRequest, "pay_by must be at most one year from now")}
	}
	o.PayBy = c.PayBy
	return w.put(Change{Kind: OrderExtended, By: c.By, Order: o})
}

// The Expire command gives an order the status Expired, if the order is still unpaid and overdue.
type Expire struct {
	ID OrderID
	// Undelivered is the time of the oldest event that the webhook has not delivered yet. It is zero if all events have
	// been delivered.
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
	return w.putEnded(Change{Kind: OrderExpired, By: ByWorker, Order: o}, 0)
}

// When a waiting order gets its units, the webhook sends the event "order.unpaid" to the shop. The shop cannot ask the
// buyer to pay before this event arrives. So a late event leaves the buyer less time to pay.
const (
	// maxWebhookWait limits how long an order's expiry is delayed. After a waiting order gets its units, the order does
	// not expire until its "order.unpaid" event is delivered, or until maxWebhookWait has passed.
	maxWebhookWait = time.Hour
	// toleratedWebhookDelay is the time allowed for delivering the event "order.unpaid" to the shop, after a waiting
	// order gets its units. If the delivery takes longer, the order's payment window is restarted.
	toleratedWebhookDelay = 5 * time.Second
)

// AwaitsWebhook reports whether the order's expiry must wait for a webhook. This is true if the order got its units
// from the waiting list, and the shop has not received the event about this change yet. The argument "undelivered" is
// the time of the oldest undelivered event, or zero if all events have been delivered.
func (o Order) AwaitsWebhook(undelivered, now time.Time) bool {
	return !undelivered.IsZero() && !o.ServedAt.Before(undelivered) && now.Sub(o.ServedAt) < maxWebhookWait
}

// RestartLateWindows returns commands that give buyers their full time to pay again after a slow webhook delivery. When
// a waiting order gets its units, the shop receives the event "order.unpaid". If the delivery of that event took longer
// than toleratedWebhookDelay, the result contains a [RestartWindow] command for the order.
func RestartLateWindows(events []Event, delivered time.Time) (commands []Command) {
	for i := range events {
		o := &events[i].Order
		if events[i].Kind == OrderUnpaid && !o.ServedAt.IsZero() && delivered.Sub(o.ServedAt) > toleratedWebhookDelay {
			commands = append(commands, RestartWindow{ID: o.ID})
		}
	}
	return commands
}

// RestartWindow moves an order's payment deadline to one full payment window from now. It applies only to an order that
// was on the waiting list and then got its units. The command changes each order at most once.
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
