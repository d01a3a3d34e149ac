package codec

import "doorbuster/sale"

// version2Balance returns the balance of a changed order from format version 2, which did not store balances. The
// result is the amount that the buyer must still pay.
//
// In format version 2, a shop refunded a price difference on its own, and did not have to report that refund. A refund
// that was reported may have had any other reason. So refunds are ignored, and the result is never negative.
//
// The first release could confirm an order with a payment of less than the total. The argument "forgiven" is the part
// of the total that was never paid for such an order.
func version2Balance(o *sale.Order, forgiven int64) int64 {
	if o.Status != sale.Confirmed {
		return 0
	}
	due := o.Total() - forgiven
	wasPaid := false
	for _, p := range o.Payments {
		applied := p.Status == sale.Applied || p.WasApplied
		wasPaid = wasPaid || applied
		if applied || p.Status == sale.Partial {
			due -= p.Amount + p.Discount
		}
	}
	if !wasPaid {
		return 0
	}
	return max(0, due)
}
