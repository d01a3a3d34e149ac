package sale

// Totals counts a sale's recorded orders by status, and sums its money.
type Totals struct {
	Waiting   int64
	Unpaid    int64
	Confirmed int64
	Expired   int64
	Cancelled int64
	Failed    int64

	ConfirmedMinor Sum // the totals of confirmed orders
	// Each payment's amount is in one of these three, less what is in the fourth.
	TakingsMinor   Sum // applied payments
	PartialMinor   Sum
	RefundDueMinor Sum
	RefundedMinor  Sum
	DiscountMinor  Sum // of applied payments
}

// Orders returns how many orders have been recorded, waiting and failed ones too.
func (t Totals) Orders() int64 { return t.Waiting + t.Created() + t.Failed }

// Created returns how many orders have been created.
func (t Totals) Created() int64 { return t.Unpaid + t.Confirmed + t.Expired + t.Cancelled }

// Count adds the order to the totals, or takes it away if sign is -1.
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
	for _, p := range o.Payments {
		t.RefundedMinor.Add(sign * p.RefundedAmount())
		switch p.Status {
		case Applied:
			t.TakingsMinor.Add(sign * p.Kept())
			t.DiscountMinor.Add(sign * p.Discount)
		case Partial:
			t.PartialMinor.Add(sign * p.Kept())
		case RefundDue:
			t.RefundDueMinor.Add(sign * p.Kept())
		case Refunded:
		}
	}
}
