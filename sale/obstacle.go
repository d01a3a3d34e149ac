package sale

// obstacle returns why a buyer's order cannot hold the wanted lines in place of those that it holds, or nil if
// it can. Only what rises is checked, since stock and limits may have been lowered. It gets no units that someone
// who stands before it in the line could take.
func (b *Book) obstacle(buyer string, wanted, held Lines, standing Priority) *Error {
	for _, line := range wanted {
		switch {
		case b.Sale.Closed && line.Quantity > held.Of(line.SKU).Quantity:
			return ErrSaleClosed
		case b.Items[line.SKU] == nil: // only a restored database forgets an item
			return &Error{Code: Rejected, Detail: ErrItemNotFound.Detail}
		}
	}
	if refusal := b.pastALimit(buyer, wanted, held); refusal != nil {
		return refusal
	}
	if sku := b.shortOf(wanted, held, claims{}); sku != "" {
		return Shortage(b.Supply(b.Items[sku]).Availability()).About(sku)
	}
	if b.Sale.Totals.Waiting == 0 {
		return nil
	}
	if sku := b.shortOf(wanted, held, b.claimsBefore(standing, wanted)); sku != "" {
		return errClaimed.About(sku)
	}
	return nil
}

var errClaimed = &Error{Code: SoldOut, Detail: "what is left is for those who wait", Availability: Held}

func (b *Book) pastALimit(buyer string, wanted, held Lines) *Error {
	exceeds := func(limit int64, sku string, rise int64) bool {
		return limit > 0 && rise > 0 && b.usage[holding{buyer: buyer, sku: sku}]+rise > limit
	}
	if exceeds(b.Sale.LimitPerBuyer, "", wanted.Quantity()-held.Quantity()) {
		return ErrPastSaleLimit
	}
	for _, line := range wanted {
		if exceeds(b.Items[line.SKU].LimitPerBuyer, line.SKU, line.Quantity-held.Of(line.SKU).Quantity) {
			return ErrPastItemLimit.About(line.SKU)
		}
	}
	return nil
}
