package wire

import "doorbuster/sale"

// Order is an order as callers see it.
type Order struct {
	ID       sale.OrderID `json:"id"`
	Sale     string       `json:"sale"`
	Buyer    string       `json:"buyer"`
	SKU      string       `json:"sku,omitzero" doc:"Only with one line"`
	Quantity int64        `json:"quantity" doc:"Of all lines"`

	Status sale.Status `json:"status" enum:"queued,waiting,unpaid,confirmed,expired,cancelled,failed"`
	Reason sale.Code   `json:"reason,omitzero" enum:"sold_out,limit_reached,sale_ended,rejected" doc:"Why it failed"`

	Price     *int64    `json:"price_minor,omitzero" doc:"Only with one line"`
	Total     int64     `json:"total_minor"`
	Currency  string    `json:"currency"`
	Version   int64     `json:"version" doc:"Grows with each change; keep the highest that you have seen"`
	Payments  []Payment `json:"payments" nullable:"false"`
	CreatedAt string    `json:"created_at" format:"date-time"`
	PayBy     string    `json:"pay_by,omitzero" format:"date-time"`

	Lines    []Line        `json:"lines" nullable:"false"`
	Metadata sale.Metadata `json:"metadata,omitzero"`

	Lot     string `json:"lot,omitzero" doc:"In a sale with a draw: its buyer's, as on the draw's list"`
	Chances int64  `json:"chances,omitzero" doc:"In a sale with a draw"`
	Place   int64  `json:"place,omitzero" doc:"In the draw, where 1 is served first"`
	Ahead   *int64 `json:"ahead,omitzero" doc:"In a poll of a waiting order: about how many before it want its item"`
}

// Line is an order's units of one item.
type Line struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Price    int64  `json:"price_minor" doc:"Of one unit"`
}

// SaleLines returns the order's lines in their own type.
func (o Order) SaleLines() sale.Lines {
	return Each(o.Lines, func(l Line) sale.Line { return sale.Line(l) })
}

// OrderOf returns the order's document.
func OrderOf(o sale.Order) Order {
	only := o.Lines.Only()
	order := Order{
		ID:        o.ID,
		Sale:      o.ID.Sale(),
		Buyer:     o.Buyer,
		SKU:       only.SKU,
		Quantity:  only.Quantity,
		Status:    o.Status,
		Reason:    o.Reason,
		Total:     o.Total(),
		Currency:  o.Currency,
		Version:   o.Version,
		Payments:  Each(o.Payments, PaymentOf),
		CreatedAt: Time(o.CreatedAt),
		PayBy:     Time(o.PayBy),
		Lines:     Each(o.Lines, func(l sale.Line) Line { return Line(l) }),
		Metadata:  o.Metadata,
		Lot:       o.Lot,
		Place:     o.Place,
	}
	if o.Lot != "" {
		order.Chances = max(1, o.Chances)
	}
	if only.SKU != "" {
		order.Price = &only.Price
	}
	return order
}

// Payment is a charge that the shop has reported.
type Payment struct {
	Reference string `json:"reference"`
	Amount    int64  `json:"amount_minor"`
	Discount  int64  `json:"discount_minor"`
	Refunded  int64  `json:"refunded_minor" doc:"How much of the amount has gone back"`

	Status sale.PaymentStatus `json:"status" enum:"partial,applied,refund_due,refunded"`

	Reason string `json:"reason,omitzero" enum:"duplicate,late,waiting,expired,cancelled,failed" doc:"Why it goes back"`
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
