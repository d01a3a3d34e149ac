package sale

import "cmp"

// Request is a buyer's wish for an order, before the gate has seen it.
type Request struct {
	ID            OrderID
	Buyer         string
	SKU           string
	Quantity      int64
	ExpectedPrice *int64
	Backend       bool // sent by the shop, from which no sale is hidden
}

// Check checks the request's content.
func (r Request) Check() error {
	err := cmp.Or(
		CheckName("buyer", r.Buyer),
		CheckName("sku", r.SKU),
		CheckRange("quantity", r.Quantity, 1, MaxQuantity),
	)
	if err == nil && r.ExpectedPrice != nil {
		return CheckRange("expected_price_minor", *r.ExpectedPrice, 0, MaxPrice)
	}
	return err
}

// Replay answers a request whose id already belongs to an order.
func (r Request) Replay(o Order) Result {
	if o.SKU != r.SKU || o.Quantity != r.Quantity || (r.ExpectedPrice != nil && *r.ExpectedPrice != o.Price) {
		return Result{Err: ErrKeyReused}
	}
	return Result{Order: o, Repeat: true}
}
