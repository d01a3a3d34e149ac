package sale

import (
	"cmp"
	"errors"
	"slices"
)

// The reasons for which a payment must go back, beside the status of an order that has ended.
const (
	duplicatePayment = "duplicate"
	latePayment      = "late"
)

// Pay records money that has arrived for an order. Up to [MaxPayments] it is never turned away: what cannot
// count towards the order is kept as due for a refund.
type Pay struct {
	ID        OrderID
	By        Actor
	Reference string
	Amount    *int64 // the order's total less the discount, unless given
	Discount  int64
}

// Check checks the command's content.
func (c Pay) Check() error {
	err := cmp.Or(CheckName("reference", c.Reference), CheckRange("discount_minor", c.Discount, 0, MaxAmount))
	if err != nil || c.Amount == nil {
		return err
	}
	return CheckRange("amount_minor", *c.Amount, 0, MaxAmount)
}

func (c Pay) needs(n *Needs) {
	n.Orders = append(n.Orders, c.ID)
	n.takesUnits = true // if it is late
}

func (c Pay) decide(w *WorkingSet) Result {
	o, ok := w.Orders[c.ID]
	if !ok {
		return Result{Err: ErrOrderNotFound}
	}
	p := Payment{Reference: c.Reference, Amount: max(0, o.Total()-c.Discount), Discount: c.Discount, At: w.now}
	if c.Amount != nil {
		p.Amount = *c.Amount
	}
	if i := o.Payment(c.Reference); i >= 0 {
		if c.Amount == nil && o.FirstLines != nil { // the total that it stood for may have changed since
			p.Amount = o.Payments[i].Amount
		}
		return repeatPayment(o, o.Payments[i], p)
	}
	if len(o.Payments) >= MaxPayments {
		return Result{Err: Errorf(TooManyPayments, "the order has %d payments, which is the most", len(o.Payments))}
	}

	change := Change{By: c.By, Reference: c.Reference}
	p.Reason = w.refundReason(o, p)
	if p.Reason == "" && o.Status == Expired {
		err := w.checkEscrow(w.orderDemand(o.Buyer, o.Lines, nil))
		if _, needed := errors.AsType[*EscrowNeededError](err); needed {
			return Result{Err: err}
		}
		if err != nil {
			p.Reason = latePayment
		}
	}
	o.Payments = slices.Clone(o.Payments)
	switch {
	case p.Reason != "":
		p.Status = RefundDue
		change.Kind = PaymentRefundDue
	case !o.isCoveredWith(p):
		p.Status = Partial
		change.Kind = PaymentPartial
	default:
		p.Status = Applied
		change.Kind = applyPartialPayments(&o)
	}
	o.Payments = append(o.Payments, p)
	change.Order = o
	return w.put(change)
}

func repeatPayment(o Order, recorded, again Payment) Result {
	if recorded.Amount != again.Amount || recorded.Discount != again.Discount {
		const detail = "this reference was recorded with amount_minor %d and discount_minor %d"
		return Result{Err: Errorf(KeyReused, detail, recorded.Amount, recorded.Discount)}
	}
	return Result{Order: o, Repeat: true}
}

// refundReason returns why a new payment cannot count towards the order, or "" if it can.
func (w *WorkingSet) refundReason(o Order, p Payment) string {
	switch o.Status {
	case Unpaid, Confirmed:
		if o.isPaid() {
			return duplicatePayment
		}
		return ""
	case Expired:
		if !o.isCoveredWith(p) || w.checkStockAndLimits(o.Buyer, o.Lines, nil, LastPriority()) != nil {
			return latePayment
		}
		return ""
	default:
		return string(o.Status)
	}
}

// confirmIfCovered settles an order whose part payments are enough, now that it has been changed.
func (w *WorkingSet) confirmIfCovered(o Order, by Actor) Result {
	first := slices.IndexFunc(o.Payments, func(p Payment) bool { return p.Status == Partial })
	if first < 0 || !o.isCoveredWith(Payment{}) {
		return Result{Order: o}
	}
	o.Payments = slices.Clone(o.Payments)
	kind := applyPartialPayments(&o)
	return w.put(Change{Kind: kind, By: by, Order: o, Reference: o.Payments[first].Reference})
}

// applyPartialPayments applies the part payments of an order whose last payment has come, and confirms it. It returns the
// kind of that change.
func applyPartialPayments(o *Order) Kind {
	for i := range o.Payments {
		if o.Payments[i].Status == Partial {
			o.Payments[i].Status = Applied
		}
	}
	if o.Status == Confirmed {
		return PaymentApplied
	}
	o.Status = Confirmed
	return OrderConfirmed
}
