package sale

// checkStockAndLimits returns an error if an order cannot change from its current lines ("held") to new lines
// ("wanted"). Only quantities that increase are checked. So an order can keep its units even after the stock or a limit
// was lowered. Units count as unavailable if they could go to a waiting order that has priority over this order.
func (w *WorkingSet) checkStockAndLimits(o *Order, wanted, held Lines, priority Priority) *Error {
	for _, line := range wanted {
		if w.Items[line.SKU] == nil { // possible only if the item was lost when MySQL was restored from a backup
			return &Error{Code: Rejected, Detail: ErrItemNotFound.Detail}
		}
	}
	if refusal := w.checkLimits(o, wanted, held); refusal != nil {
		return refusal
	}
	if sku := w.firstUnavailableSKU(wanted, held, claims{}); sku != "" {
		return Shortage(w.Supply(w.Items[sku]).Availability()).ForSKU(sku)
	}
	if w.Sale.Totals.Waiting == 0 {
		return nil
	}
	if sku := w.firstUnavailableSKU(wanted, held, w.claimsBefore(priority, wanted)); sku != "" {
		return errClaimedByWaitlist.ForSKU(sku)
	}
	return nil
}

var errClaimedByWaitlist = &Error{
	Code:         SoldOut,
	Detail:       "the remaining units are kept for orders on the waiting list",
	Availability: Held,
}

func (w *WorkingSet) checkLimits(o *Order, wanted, held Lines) *Error {
	exceeds := func(limit int64, sku string, increase int64) bool {
		return limit > 0 && increase > 0 && w.usage[usageKey{buyer: o.Buyer, sku: sku}]+increase > limit
	}
	if exceeds(w.Sale.LimitPerBuyer, "", wanted.Quantity()-held.Quantity()) {
		return ErrSaleLimitExceeded
	}
	for _, line := range wanted {
		if exceeds(w.Items[line.SKU].LimitPerBuyer, line.SKU, line.Quantity-held.Of(line.SKU).Quantity) {
			return ErrItemLimitExceeded.ForSKU(line.SKU)
		}
	}
	return w.checkCounters(o.countedBuyer(), o.Identities, wanted.Quantity()-held.Quantity())
}

// checkNewHold returns an error if an order that holds no units cannot get its units now.
func (w *WorkingSet) checkNewHold(o Order, priority Priority) *Error {
	if w.Sale.Closed {
		return ErrSaleClosed
	}
	return w.checkStockAndLimits(&o, o.Lines, nil, priority)
}
