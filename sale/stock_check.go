package sale

// checkStockAndLimits returns why a buyer's order cannot hold the wanted lines in place of those that it holds, or nil if
// it can. Only what rises is checked, since stock and limits may have been lowered. It gets no units that someone
// who stands before it in the line could take.
func (w *WorkingSet) checkStockAndLimits(buyer string, wanted, held Lines, standing Priority) *Error {
	for _, line := range wanted {
		switch {
		case w.Sale.Closed && line.Quantity > held.Of(line.SKU).Quantity:
			return ErrSaleClosed
		case w.Items[line.SKU] == nil: // only a restored database forgets an item
			return &Error{Code: Rejected, Detail: ErrItemNotFound.Detail}
		}
	}
	if refusal := w.pastALimit(buyer, wanted, held); refusal != nil {
		return refusal
	}
	if sku := w.shortOf(wanted, held, claims{}); sku != "" {
		return Shortage(w.Supply(w.Items[sku]).Availability()).ForSKU(sku)
	}
	if w.Sale.Totals.Waiting == 0 {
		return nil
	}
	if sku := w.shortOf(wanted, held, w.claimsBefore(standing, wanted)); sku != "" {
		return errClaimed.ForSKU(sku)
	}
	return nil
}

var errClaimed = &Error{Code: SoldOut, Detail: "what is left is for those who wait", Availability: Held}

func (w *WorkingSet) pastALimit(buyer string, wanted, held Lines) *Error {
	exceeds := func(limit int64, sku string, rise int64) bool {
		return limit > 0 && rise > 0 && w.usage[holding{buyer: buyer, sku: sku}]+rise > limit
	}
	if exceeds(w.Sale.LimitPerBuyer, "", wanted.Quantity()-held.Quantity()) {
		return ErrPastSaleLimit
	}
	for _, line := range wanted {
		if exceeds(w.Items[line.SKU].LimitPerBuyer, line.SKU, line.Quantity-held.Of(line.SKU).Quantity) {
			return ErrPastItemLimit.ForSKU(line.SKU)
		}
	}
	return nil
}
