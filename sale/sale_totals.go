package sale

// Totals contains a sale's order counts by status, and the sale's money totals. Only recorded orders are counted.
type Totals struct {
	Waiting   int64
	Unpaid    int64
	Confirmed int64
	Expired   int64
	Cancelled int64
	Failed    int64

	ConfirmedMinor Sum // the sum of the totals of all confirmed orders
	// The refunded money of all payments is counted in RefundedMinor. The remaining money is counted by the payment's
	// status: Applied in TakingsMinor, Partial in PartialMinor, and RefundDue in RefundDueMinor.
	TakingsMinor   Sum // the sum of the payments with the status Applied
	PartialMinor   Sum
	RefundDueMinor Sum
	RefundedMinor  Sum
	DiscountMinor  Sum // the total discount of the payments that have paid for a confirmed order
}

// Orders returns the number of recorded orders, including waiting and failed orders.
func (t Totals) Orders() int64 { return t.Waiting + t.Created() + t.Failed }

// Created returns the number of recorded orders that are neither waiting nor failed.
func (t Totals) Created() int64 { return t.Unpaid + t.Confirmed + t.Expired + t.Cancelled }

// Count adds the order to the totals if sign is 1. If sign is -1, Count subtracts the order.
func (t *Totals) Count(o Order, sign int64) {
	switch o.Status {
	case Waiting:
		t.Waiting += sign
	case Unpaid:
		t.Unpaid += sign
	case Confirmed:
		t.Confirmed += sign
		t.ConfirmedMinor.Add(sign * o.Total())
	case Expired:
		t.Expired += sign
	case Cancelled:
		t.Cancelled += sign
	case Failed:
		t.Failed += sign
	case Queued:
	}
	for i, p := range o.Payments {
		due := o.Due(i)
		t.RefundedMinor.Add(sign * p.RefundedAmount())
		t.RefundDueMinor.Add(sign * due)
		if p.Status == Partial {
			t.PartialMinor.Add(sign * p.Net())
			continue
		}
		t.TakingsMinor.Add(sign * (p.Net() - due))
		if p.CountsTowardOrder() {
			t.DiscountMinor.Add(sign * p.Discount)
		}
	}
}
