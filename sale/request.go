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

// Reservation returns the order that the request asks for. The gate adds its price, currency and time.
func (r Request) Reservation() Order {
	return Order{ID: r.ID, Buyer: r.Buyer, SKU: r.SKU, Quantity: r.Quantity, Status: Queued, Version: 1}
}

// Replay answers a request whose id already belongs to an order.
func (r Request) Replay(o Order) Result {
	otherPrice := r.ExpectedPrice != nil && *r.ExpectedPrice != o.Price
	if o.SKU != r.SKU || o.Quantity != r.Quantity || otherPrice {
		return Result{Err: ErrKeyReused}
	}
	return Result{Order: o, Repeat: true}
}
