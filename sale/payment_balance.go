package sale

// RefundsFromApplied returns the total amount that the shop has refunded from the payments that paid for the order.
func (o *Order) RefundsFromApplied() (amount int64) {
	for _, p := range o.Payments {
		if p.Status == Applied || p.WasApplied {
			amount += p.RefundedAmount()
		}
	}
	return amount
}

// addToBalance changes the balance of a paid order. If the shop then owes money to the buyer, the shop's refunds count
// as payment of that debt. This includes earlier refunds, because a shop may report the refund of a price difference
// before it changes the order.
func (o *Order) addToBalance(amount int64) {
	o.Balance += amount
	refunded := max(0, min(-o.Balance, o.RefundsFromApplied()-o.CountedRefunds))
	o.Balance += refunded
	o.CountedRefunds += refunded
}

// Due returns how much the shop must still refund from the order's payment at index i.
//
// If the order has a negative balance, the shop must refund that balance from the applied payments. The balance is
// taken from the newest applied payment first.
func (o *Order) Due(i int) int64 {
	p := &o.Payments[i]
	if p.Status == RefundDue {
		return p.Net() - p.Fee
	}
	if p.Status != Applied || o.Balance >= 0 {
		return 0
	}
	owed := -o.Balance
	for _, newer := range o.Payments[i+1:] {
		if newer.Status == Applied {
			owed -= newer.Net()
		}
	}
	return min(max(0, owed), p.Net())
}

// HasRefundDue reports whether the shop must refund some or all of any of the order's payments.
func (o *Order) HasRefundDue() bool {
	for i := range o.Payments {
		if o.Payments[i].Status == RefundDue || o.Due(i) > 0 {
			return true
		}
	}
	return false
}

// Fee returns the amount that the shop kept when it cancelled the order.
func (o *Order) Fee() (amount int64) {
	for _, p := range o.Payments {
		amount += p.Fee
	}
	return amount
}
