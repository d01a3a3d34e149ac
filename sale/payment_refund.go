package sale

import (
	"cmp"
	"slices"
)

// Refund saves a refund that the shop has made. It changes neither the order's status nor the stock.
type Refund struct {
	ID        OrderID
	By        Actor
	Reference string // the reference of the payment to refund
	// Part describes a partial refund. To refund all of the payment's remaining money, leave Part nil. If the order
	// still uses the payment (the payment's status is Applied or Partial), Part is required.
	Part *PartialRefund
	// Version is the order's version that the caller last read, or 0 to accept any version.
	Version int64
}

func (c Refund) Check() error {
	if err := CheckName("reference", c.Reference); err != nil || c.Part == nil {
		return err
	}
	return cmp.Or(
		CheckName("refund_reference", c.Part.Reference),
		CheckRange("amount_minor", c.Part.Amount, 1, MaxAmount),
	)
}

func (c Refund) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c Refund) decide(w *WorkingSet) Result {
	o, ok := w.Orders[c.ID]
	if !ok {
		return Result{Err: ErrOrderNotFound}
	}
	i := o.Payment(c.Reference)
	if i < 0 {
		return Result{Err: Errorf(PaymentNotFound, "the order has no payment with this reference")}
	}
	refund := c.refundAll
	if c.Part != nil {
		refund = c.refundPart
	}
	o.Payments = slices.Clone(o.Payments)
	repeat, err := refund(&o, &o.Payments[i])
	switch {
	case repeat:
		return Result{Order: o, Repeat: true}
	case c.Version != 0 && c.Version != o.Version:
		return Result{Err: errOrderChanged(o, c.Version)}
	case err != nil:
		return Result{Err: err}
	}
	return w.put(Change{Kind: PaymentRefunded, By: c.By, Order: o, Reference: c.Reference})
}

// refundAll refunds all the money that is due from a payment.
func (Refund) refundAll(_ *Order, p *Payment) (repeat bool, err error) {
	switch {
	case p.Status == RefundDue && p.Fee > 0:
		p.RefundedRest = p.Net() - p.Fee
		p.applyIfOnlyFeeIsLeft()
		return false, nil
	case p.Status == RefundDue:
		p.Status = Refunded
		return false, nil
	case p.Status == Refunded || p.Fee > 0 && p.RefundedAmount() > 0:
		return true, nil
	}
	const detail = "the payment's status is %s, so a refund of the whole payment is not due; " +
		"to refund some or all of it, send amount_minor and refund_reference, or cancel the order first"
	return false, Errorf(WrongStatus, detail, p.Status)
}

func (c Refund) refundPart(o *Order, p *Payment) (repeat bool, err error) {
	refunds := 0
	for _, payment := range o.Payments {
		refunds += len(payment.Refunds)
		for _, earlier := range payment.Refunds {
			if earlier.Reference != c.Part.Reference {
				continue
			}
			if payment.Reference != c.Reference || earlier.Amount != c.Part.Amount {
				const detail = "this refund_reference was already used to refund amount_minor %d from the payment %q"
				return false, Errorf(KeyReused, detail, earlier.Amount, payment.Reference)
			}
			return true, nil
		}
	}
	if c.Part.Amount > p.Net() {
		const detail = "amount_minor must be at most %d, which is the part of the payment that is not refunded yet"
		return false, Errorf(InvalidRequest, detail, p.Net())
	}
	if refunds >= MaxPayments {
		return false, Errorf(TooManyPayments, "the order already has %d refunds, which is the maximum", refunds)
	}
	p.Refunds = append(slices.Clip(p.Refunds), *c.Part)
	p.applyIfOnlyFeeIsLeft()
	if p.Net() == 0 {
		p.WasApplied = p.Status == Applied
		p.Status = Refunded
	}
	o.addToBalance(0)
	return false, nil
}
