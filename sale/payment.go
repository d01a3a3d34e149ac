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
	Reason    string // why the payment must be refunded: duplicate, late, waiting, expired, cancelled or failed
	At        time.Time
	Refunds   []PartialRefund
	// WasApplied is true if the payment had the status Applied before it was fully refunded. The refund does not change
	// the order's status.
	WasApplied bool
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
	return amount
}

// Kept returns the payment's amount minus its refunds.
func (p Payment) Kept() int64 { return p.Amount - p.RefundedAmount() }

// CountsTowardOrder reports whether the payment counts toward the order's total. If so, the shop keeps the money,
// unless the order later expires or is cancelled.
func (p Payment) CountsTowardOrder() bool { return p.Status == Applied || p.Status == Partial }

// The method "Payment" returns the index in o.Payments of the payment with the given reference, or -1 if there is none.
func (o Order) Payment(reference string) int {
	return slices.IndexFunc(o.Payments, func(p Payment) bool { return p.Reference == reference })
}

// everApplied reports whether the payment was applied to its order, even if the payment was refunded later.
func (p Payment) everApplied() bool { return p.Status == Applied || p.WasApplied }

// wasPaid reports whether the order was ever fully paid, even if the order's lines were changed afterwards.
func (o Order) wasPaid() bool { return slices.ContainsFunc(o.Payments, Payment.everApplied) }

// amountDue returns how much is due for the order, before any payments with the status Partial are subtracted.
// [Order.isCoveredWith] adds up those partial payments and compares their sum with this amount.
//
// If the order was paid and its lines were never changed, the result is 0, even after a refund.
//
// If the lines were changed, refunded money does not count as paid. For example, a buyer removes a unit from the order
// and gets a refund for that unit. If the buyer adds the unit again, the buyer must pay for it again.
func (o Order) amountDue() int64 {
	switch {
	case !o.wasPaid():
		return o.Total()
	case o.FirstLines == nil:
		return 0
	}
	due := o.Total() - o.ForgivenAmount
	for _, p := range o.Payments {
		if p.everApplied() {
			due -= p.Kept() + p.Discount
		}
	}
	return max(0, due)
}

// isPaid reports whether the order is fully paid for its current lines.
func (o Order) isPaid() bool { return o.wasPaid() && o.amountDue() == 0 }

// isCoveredWith reports whether p and the order's partial payments together cover the amount that is due.
func (o Order) isCoveredWith(p Payment) bool {
	covered := p.Amount + p.Discount
	for _, earlier := range o.Payments {
		if earlier.Status == Partial {
			covered += earlier.Kept() + earlier.Discount
		}
	}
	return covered >= o.amountDue()
}

// underpaidAmount returns how much money is missing from an order that counts as paid, or 0 if nothing is missing.
// Money can be missing because Doorbuster's first release accepted a payment of less than the total as full payment.
func (o Order) underpaidAmount() int64 {
	if !o.wasPaid() {
		return 0
	}
	short := o.Total()
	for _, p := range o.Payments {
		if p.everApplied() {
			short -= p.Amount + p.Discount
		}
	}
	return max(0, short)
}

// putEnded stores an expired or cancelled order with [WorkingSet.put]. The order's Applied and Partial payments get the
// status RefundDue. putEnded adds one event for each of these payments.
func (w *WorkingSet) putEnded(c Change) Result {
	o := &c.Order
	o.Payments = slices.Clone(o.Payments)
	var toRefund []string
	for i := range o.Payments {
		if p := &o.Payments[i]; p.CountsTowardOrder() {
			p.Status = RefundDue
			p.Reason = string(o.Status)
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
