package sale

import (
	"slices"
	"time"
)

// PaymentStatus says whether a payment counts toward its order or must be refunded.
type PaymentStatus string

const (
	Partial   PaymentStatus = "partial" // the order's payments do not cover its total yet
	Applied   PaymentStatus = "applied"
	RefundDue PaymentStatus = "refund_due"
	Refunded  PaymentStatus = "refunded"
)

// Payment is one charge that the shop has reported for an order.
type Payment struct {
	Reference string
	Amount    int64
	Discount  int64
	Status    PaymentStatus
	Reason    string // why the payment must be refunded: duplicate, late, limit, or the status of the order
	At        time.Time
	Refunds   []PartialRefund
	// WasApplied is true if the payment had the status Applied before it was fully refunded. The refund does not change
	// the order's status.
	WasApplied bool

	// Fee is the part of the payment that the shop chose to keep when it cancelled the order.
	Fee int64
	// RefundedRest is used only for a payment with a Fee. The shop can report that it has refunded everything except
	// the fee, without naming an amount. RefundedRest is the amount of that refund.
	RefundedRest int64
}

// PartialRefund is an amount that the shop has refunded from a payment.
type PartialRefund struct {
	Reference string
	Amount    int64
}

// RefundedAmount returns how much of the payment has been refunded.
func (p Payment) RefundedAmount() (amount int64) {
	if p.Status == Refunded {
		return p.Amount
	}
	for _, r := range p.Refunds {
		amount += r.Amount
	}
	return amount + p.RefundedRest
}

// Net returns the payment's amount minus its refunds.
func (p Payment) Net() int64 { return p.Amount - p.RefundedAmount() }

// CountsTowardOrder reports whether the payment counts toward the order's total. If so, the shop keeps the money,
// unless the order later expires or is cancelled. A fee from a cancelled order does not count toward that order.
func (p Payment) CountsTowardOrder() bool {
	return p.Status == Applied && p.Fee == 0 || p.Status == Partial
}

// The method "Payment" returns the index in o.Payments of the payment with the given reference, or -1 if there is none.
func (o Order) Payment(reference string) int {
	return slices.IndexFunc(o.Payments, func(p Payment) bool { return p.Reference == reference })
}

// Paid returns the sum of the payments that count toward the order, minus the refunds from those payments.
func (o Order) Paid() (amount int64) {
	for _, p := range o.Payments {
		if p.CountsTowardOrder() {
			amount += p.Net()
		}
	}
	return amount
}

// wasPaid reports whether the order was ever fully paid, even if the order was changed or refunded afterwards.
func (o Order) wasPaid() bool {
	return slices.ContainsFunc(o.Payments, func(p Payment) bool { return p.Status == Applied || p.WasApplied })
}

// isCoveredWith reports whether p and the order's partial payments together cover the order's total.
func (o Order) isCoveredWith(p Payment) bool {
	covered := p.Amount + p.Discount
	for _, earlier := range o.Payments {
		if earlier.Status == Partial {
			covered += earlier.Net() + earlier.Discount
		}
	}
	return covered >= o.Total()
}

// putEnded stores an expired or cancelled order with [WorkingSet.put]. The shop keeps the amount "fee" from the order's
// oldest payments, and must refund the rest of the money.
//
// putEnded adds the event "payment.refund_due" for each payment that must be refunded in full. A payment with a fee
// gets no such event, because shops react to that event by refunding the whole payment.
func (w *WorkingSet) putEnded(c Change, fee int64) Result {
	o := &c.Order
	o.Balance = 0
	o.Payments = slices.Clone(o.Payments)
	var toRefund []string
	for i := range o.Payments {
		p := &o.Payments[i]
		if !p.CountsTowardOrder() {
			continue
		}
		p.Fee = min(fee, p.Net())
		fee -= p.Fee
		p.Status = RefundDue
		p.Reason = string(o.Status)
		p.applyIfOnlyFeeIsLeft()
		if p.Fee == 0 {
			toRefund = append(toRefund, p.Reference)
		}
	}
	if len(toRefund) > 0 {
		c.Reference = toRefund[0]
	}
	result := w.put(c)
	for _, reference := range toRefund {
		due := Change{Kind: PaymentRefundDue, By: c.By, Note: c.Note, Order: result.Order, Reference: reference}
		result = w.put(due)
	}
	return result
}

// applyIfOnlyFeeIsLeft gives the payment the status Applied if the shop may keep all of the money that is left.
func (p *Payment) applyIfOnlyFeeIsLeft() {
	if 0 < p.Net() && p.Net() <= p.Fee {
		p.Status = Applied
		p.Reason = ""
	}
}
