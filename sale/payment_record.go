package sale

import (
	"cmp"
	"errors"
	"slices"
)

// A payment that must be refunded has a Reason. The Reason is either one of these constants or the order's status.
const (
	duplicatePayment = "duplicate"
	latePayment      = "late"
	overLimit        = "limit"
)

// Pay saves a payment that the shop has received for an order. If the order cannot use the payment (for example,
// because it is already paid), Pay still saves the payment, with the status RefundDue. An order can have at most
// [MaxPayments] payments.
type Pay struct {
	ID             OrderID
	By             Actor
	Reference      string
	Amount         *int64 // nil means the order's total, or its positive balance, minus the discount
	Discount       int64
	Identification // for example the fingerprint of the card that was charged
}

func (c Pay) Check() error {
	err := cmp.Or(CheckName("reference", c.Reference), CheckRange("discount_minor", c.Discount, 0, MaxAmount))
	if err != nil || c.Amount == nil {
		return err
	}
	return CheckRange("amount_minor", *c.Amount, 0, MaxAmount)
}

func (c Pay) needs(n *Needs) {
	n.Orders = append(n.Orders, c.ID)
	n.payments = append(n.payments, c)
	n.takesUnits = true // an expired order may get its units back when it is paid
}

func (c Pay) decide(w *WorkingSet) Result {
	o, ok := w.Orders[c.ID]
	if !ok {
		return Result{Err: ErrOrderNotFound}
	}
	p := Payment{Reference: c.Reference, Amount: max(0, o.Total()-c.Discount), Discount: c.Discount, At: w.now}
	if o.Balance > 0 {
		p.Amount = max(0, o.Balance-c.Discount)
	}
	if c.Amount != nil {
		p.Amount = *c.Amount
	}
	if i := o.Payment(c.Reference); i >= 0 {
		// This request repeats an earlier payment, so the two amounts must match. A request without an amount normally
		// gets a default that is based on the order's current total. But changing the order's lines can change that
		// total. So for an order with changed lines, the default is the earlier payment's amount.
		if c.Amount == nil && o.FirstLines != nil {
			p.Amount = o.Payments[i].Amount
		}
		return repeatPayment(o, o.Payments[i], p)
	}
	if len(o.Payments) >= MaxPayments {
		const detail = "the order already has %d payments, which is the maximum"
		return Result{Err: Errorf(TooManyPayments, detail, len(o.Payments))}
	}

	added, err := c.newIdentities(w, o)
	if err != nil {
		return Result{Err: err}
	}

	change := Change{By: c.By, Reference: c.Reference}
	p.Reason = w.refundReason(o, p)
	if refusal := w.checkCounters("", added, o.Lines.Quantity()); refusal != nil && p.Reason == "" {
		p.Reason = overLimit
		change.Note = refusal.Detail
	}
	if p.Reason == latePayment && o.isCoveredWith(p) {
		if refusal := w.checkCounters(o.countedBuyer(), o.Identities.with(added), o.Lines.Quantity()); refusal != nil {
			p.Reason = overLimit
			change.Note = refusal.Detail
		}
	}
	identified := o
	identified.Identities = o.Identities.with(added)
	if p.Reason == "" && o.Status == Expired {
		err := w.checkEscrow(w.orderDemand(&identified, o.Lines, nil))
		if _, needed := errors.AsType[*EscrowNeededError](err); needed {
			return Result{Err: err}
		}
		if err != nil {
			p.Reason = latePayment
		}
	}
	if p.Reason == "" {
		o = identified
	}

	o.Payments = slices.Clone(o.Payments)
	switch {
	case p.Reason != "":
		p.Status = RefundDue
		change.Kind = PaymentRefundDue
	case o.wasPaid(): // the order was changed after it was paid, and the buyer now pays the difference
		p.Status = Applied
		// A discount is not money, so it can lower the balance only to 0.
		o.addToBalance(-max(p.Amount, min(p.Amount+p.Discount, o.Balance)))
		change.Kind = applyPartialPayments(&o)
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

// newIdentities returns the identities that the payment adds to the order, if the payment counts toward the order.
func (c Pay) newIdentities(w *WorkingSet, o Order) (Identities, error) {
	switch {
	case c.KeyID == "" || w.Sale.IdentityKey == "" || o.buyerIsErased():
		return "", nil
	case c.KeyID == w.Sale.IdentityKey:
		return c.Identities.missingFrom(o, &w.Sale.Limits), nil
	case w.Sale.Closed: // the secret may have been replaced since the sale closed
		return "", nil
	}
	return "", ErrWrongIdentityKey
}

func repeatPayment(o Order, recorded, again Payment) Result {
	if recorded.Amount != again.Amount || recorded.Discount != again.Discount {
		const detail = "this reference was already used for a payment with amount_minor %d and discount_minor %d"
		return Result{Err: Errorf(KeyReused, detail, recorded.Amount, recorded.Discount)}
	}
	return Result{Order: o, Repeat: true}
}

// refundReason returns why a new payment must be refunded, or "" if the payment counts toward the order.
func (w *WorkingSet) refundReason(o Order, p Payment) string {
	switch o.Status {
	case Unpaid, Confirmed:
		if o.wasPaid() && o.Balance <= 0 {
			return duplicatePayment
		}
		return ""
	case Expired:
		if !o.isCoveredWith(p) || w.checkNewHold(o, LastPriority()) != nil {
			return latePayment
		}
		return ""
	default:
		return string(o.Status)
	}
}

// confirmIfCovered is called after an order's lines have changed. If the order's partial payments cover the new amount
// due, these payments get the status Applied. If the order was unpaid, it then becomes confirmed.
func (w *WorkingSet) confirmIfCovered(o Order, by Actor) Result {
	first := slices.IndexFunc(o.Payments, func(p Payment) bool { return p.Status == Partial })
	if first < 0 || !o.wasPaid() && !o.isCoveredWith(Payment{}) {
		return Result{Order: o}
	}
	o.Payments = slices.Clone(o.Payments)
	kind := applyPartialPayments(&o)
	return w.put(Change{Kind: kind, By: by, Order: o, Reference: o.Payments[first].Reference})
}

// applyPartialPayments is called when an order becomes fully paid. It gives the order's Partial payments the status
// Applied, and confirms the order. The result is the kind of change to write to the journal.
func applyPartialPayments(o *Order) Kind {
	for i := range o.Payments {
		if o.Payments[i].Status == Partial {
			o.CountedRefunds += o.Payments[i].RefundedAmount()
			o.Payments[i].Status = Applied
		}
	}
	if o.Status == Confirmed {
		return PaymentApplied
	}
	o.Status = Confirmed
	return OrderConfirmed
}
