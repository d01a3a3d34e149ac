package wire

import "doorbuster/sale"

// NewOrder is the body of a request to order.
type NewOrder struct {
	SKU      string `json:"sku" doc:"At most 255 bytes" example:"size-42"`
	Quantity *int64 `json:"quantity,omitzero" minimum:"1" maximum:"10000" doc:"1 unless given"`

	Buyer *string `json:"buyer,omitzero" doc:"Required with the API key; a token may name only its sub" example:"ann"`

	ExpectedPrice *int64 `json:"expected_price_minor,omitzero" doc:"The unit price shown; any other is price_changed"`
}

// Order is an order as callers see it.
type Order struct {
	ID       sale.OrderID `json:"id"`
	Sale     string       `json:"sale"`
	Buyer    string       `json:"buyer"`
	SKU      string       `json:"sku"`
	Quantity int64        `json:"quantity"`

	Status sale.Status `json:"status" enum:"queued,unpaid,confirmed,expired,cancelled,failed"`
	Reason sale.Code   `json:"reason,omitzero" enum:"sold_out,limit_reached,sale_ended,rejected" doc:"Why it failed"`

	Price     int64     `json:"price_minor"`
	Total     int64     `json:"total_minor"`
	Currency  string    `json:"currency"`
	Version   int64     `json:"version" doc:"Grows with each change; keep the highest that you have seen"`
	Payments  []Payment `json:"payments" nullable:"false"`
	CreatedAt string    `json:"created_at" format:"date-time"`
	PayBy     string    `json:"pay_by,omitzero" format:"date-time"`
}

// OrderOf returns the order's document.
func OrderOf(o sale.Order) Order {
	return Order{
		ID:        o.ID,
		Sale:      o.ID.Sale(),
		Buyer:     o.Buyer,
		SKU:       o.SKU,
		Quantity:  o.Quantity,
		Status:    o.Status,
		Reason:    o.Reason,
		Price:     o.Price,
		Total:     o.Total(),
		Currency:  o.Currency,
		Version:   o.Version,
		Payments:  Each(o.Payments, PaymentOf),
		CreatedAt: Time(o.CreatedAt),
		PayBy:     Time(o.PayBy),
	}
}

// Payment is a charge that the shop has reported.
type Payment struct {
	Reference string `json:"reference"`
	Amount    int64  `json:"amount_minor"`
	Discount  int64  `json:"discount_minor"`
	Refunded  int64  `json:"refunded_minor" doc:"How much of the amount has gone back"`

	Status sale.PaymentStatus `json:"status" enum:"partial,applied,refund_due,refunded"`

	Reason string `json:"reason,omitzero" enum:"duplicate,late,expired,cancelled,failed" doc:"Why it must go back"`
	At     string `json:"at" format:"date-time"`
}

// PaymentOf returns the payment's document.
func PaymentOf(p sale.Payment) Payment {
	return Payment{
		Reference: p.Reference,
		Amount:    p.Amount,
		Discount:  p.Discount,
		Refunded:  p.RefundedAmount(),
		Status:    p.Status,
		Reason:    p.Reason,
		At:        Time(p.At),
	}
}
