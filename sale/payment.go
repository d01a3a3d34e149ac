package sale

import (
	"slices"
	"time"
)

// PaymentStatus says what has become of money that arrived.
type PaymentStatus string

// The statuses of a payment.
const (
	Partial   PaymentStatus = "partial" // with the order's others, it is still short of the total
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
	Reason    string // why it must go back: duplicate, late, waiting, expired, cancelled or failed
	At        time.Time
	Refunds   []PartRefund
	// WasApplied says of a refunded payment that it had paid for the order, which stays paid.
	WasApplied bool
}

// PartRefund is some of a payment that the shop has paid back.
type PartRefund struct {
	Reference string
	Amount    int64
}

// RefundedAmount returns how much of the payment has gone back.
func (p Payment) RefundedAmount() (amount int64) {
	if p.Status == Refunded {
		return p.Amount
	}
	for _, r := range p.Refunds {
		amount += r.Amount
	}
	return amount
}

// Kept returns how much of the payment the shop still has.
func (p Payment) Kept() int64 { return p.Amount - p.RefundedAmount() }

// CountsTowardOrder reports whether the shop keeps the payment as long as the order stands.
func (p Payment) CountsTowardOrder() bool { return p.Status == Applied || p.Status == Partial }

// Payment returns the index of the payment with that reference, or -1.
func (o Order) Payment(reference string) int {
	return slices.IndexFunc(o.Payments, func(p Payment) bool { return p.Reference == reference })
}

// everApplied reports whether the payment has paid for its order, even if it has gone back since.
func (p Payment) everApplied() bool { return p.Status == Applied || p.WasApplied }

// wasPaid reports whether the order has had all its money, at least before a change.
func (o Order) wasPaid() bool { return slices.ContainsFunc(o.Payments, Payment.everApplied) }

// amountDue returns what the order still needs, beside its part payments. Once its lines have been changed, that goes
// by the money that the shop still has, since it may have paid some back for what was given up.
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

// isPaid reports whether the order has had all its money.
func (o Order) isPaid() bool { return o.wasPaid() && o.amountDue() == 0 }

// isCoveredWith reports whether one more payment brings the order's part payments up to what it lacks.
func (o Order) isCoveredWith(p Payment) bool {
	covered := p.Amount + p.Discount
	for _, earlier := range o.Payments {
		if earlier.Status == Partial {
			covered += earlier.Kept() + earlier.Discount
		}
	}
	return covered >= o.amountDue()
}

// underpaidAmount returns by how much a paid order's payments were short of its total, which the first release allowed.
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

// putEnded is [WorkingSet.put] for an order that has expired or is cancelled. The payments that were for it become
// due back, each with an event of its own.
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
