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
	if err := CheckName("reference", c.Reference); err != nil {
		return err
	}
	if c.Amount == nil {
		return nil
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
		if recorded := o.Payments[i].Amount; recorded != p.Amount {
			return Result{Err: Errorf(KeyReused, "this reference was recorded with amount_minor %d", recorded)}
		}
		return Result{Order: o, Repeat: true}
	}

	kind := PaymentRefundDue
	switch {
	case o.Status == Unpaid, o.Status == Expired && b.obstacle(o) == "":
		o.Status = Confirmed
		kind = OrderConfirmed
	case o.Status == Confirmed && o.appliedPayment() < 0:
		kind = PaymentApplied
	case o.Status == Confirmed:
		p.Reason = duplicatePayment
	case o.Status == Expired:
		p.Reason = latePayment
	default:
		p.Reason = string(o.Status)
	}
	if kind == PaymentRefundDue {
		p.Status = RefundDue
	}
	o.Payments = append(slices.Clip(o.Payments), p)
	return b.put(Change{Kind: kind, By: ByBackend, Order: o, Reference: c.Reference})
}

// appliedPayment returns the index of the payment that pays for the order, or -1.
func (o Order) appliedPayment() int {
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
		const detail = "the payment is applied; cancel the order with even_if_confirmed first"
		return Result{Err: Errorf(WrongStatus, detail)}
	}
	o.Payments = slices.Clone(o.Payments)
	o.Payments[i].Status = Refunded
	return b.put(Change{Kind: PaymentRefunded, By: ByBackend, Order: o, Reference: c.Reference})
}
