package sale

import "slices"

// The reasons for which a payment must go back.
const (
	duplicatePayment = "duplicate"
	latePayment      = "late"
)

// Pay records money that has arrived for an order. It is never turned away:
// what cannot confirm the order is kept as due for a refund.
type Pay struct {
	ID        OrderID
	Reference string
	Amount    *int64 // the order's total unless given
}

// Check checks the command's content.
func (c Pay) Check() error {
	if err := CheckName("reference", c.Reference); err != nil || c.Amount == nil {
		return err
	}
	return CheckRange("amount_minor", *c.Amount, 0, MaxAmount)
}

func (c Pay) needs(n *Needs) {
	n.Orders = append(n.Orders, c.ID)
	n.takesHolds = true // if it is late
}

func (c Pay) decide(b *Book) Result {
	o, ok := b.Orders[c.ID]
	if !ok {
		return Result{Err: ErrOrderNotFound}
	}
	p := Payment{Reference: c.Reference, Amount: o.Total(), Status: Applied, At: b.now}
	if c.Amount != nil {
		p.Amount = *c.Amount
	}
	if i := o.Payment(c.Reference); i >= 0 {
		if o.Payments[i].Amount != p.Amount {
			return Result{Err: Errorf(KeyReused, "this reference was recorded with amount_minor %d", o.Payments[i].Amount)}
		}
		return Result{Order: o, Repeat: true}
	}

	kind := PaymentRefundDue
	switch {
	case o.Status == Unpaid, o.Status == Expired && b.obstacle(o) == "":
		o.Status, kind = Confirmed, OrderConfirmed
	case o.Status == Confirmed && o.applied() < 0:
		kind = PaymentApplied
	case o.Status == Confirmed:
		p.Status, p.Reason = RefundDue, duplicatePayment
	case o.Status == Expired:
		p.Status, p.Reason = RefundDue, latePayment
	default:
		p.Status, p.Reason = RefundDue, string(o.Status)
	}
	o.Payments = append(slices.Clip(o.Payments), p)
	return b.put(Change{Kind: kind, By: ByBackend, Order: o, Reference: c.Reference})
}

// applied returns the index of the payment that pays for the order, or -1.
func (o Order) applied() int {
	return slices.IndexFunc(o.Payments, func(p Payment) bool { return p.Status == Applied })
}

// Refund records that the shop has paid a payment back.
type Refund struct {
	ID        OrderID
	Reference string
}

func (c Refund) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c Refund) decide(b *Book) Result {
	o, ok := b.Orders[c.ID]
	i := o.Payment(c.Reference)
	switch {
	case !ok:
		return Result{Err: ErrOrderNotFound}
	case i < 0:
		return Result{Err: Errorf(PaymentNotFound, "the order has no payment with this reference")}
	case o.Payments[i].Status == Refunded:
		return Result{Order: o, Repeat: true}
	case o.Payments[i].Status == Applied:
		return Result{Err: Errorf(WrongStatus, "the payment is applied; cancel the order with even_if_confirmed first")}
	}
	o.Payments = slices.Clone(o.Payments)
	o.Payments[i].Status = Refunded
	return b.put(Change{Kind: PaymentRefunded, By: ByBackend, Order: o, Reference: c.Reference})
}
