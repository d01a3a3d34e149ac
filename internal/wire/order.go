// Package wire holds the JSON documents of the door, the admin API and the
// webhook, for those who send them and those who read them.
package wire

import (
	"time"

	"doorbuster/sale"
)

// Time returns t as every document shows it, and "" for the zero time.
func Time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return string(appendTime(make([]byte, 0, 32), t))
}

// NewOrder is the body of a request to order.
type NewOrder struct {
	SKU           string  `json:"sku" doc:"At most 255 bytes" example:"size-42"`
	Quantity      *int64  `json:"quantity,omitzero" required:"false" minimum:"1" maximum:"10000" doc:"1 unless given"`
	Buyer         *string `json:"buyer,omitzero" required:"false" doc:"Required with the API key. A buyer token may name only its own sub" example:"ann"`
	ExpectedPrice *int64  `json:"expected_price_minor,omitzero" required:"false" doc:"The unit price that the buyer saw; any other is price_changed"`
}

// Order is an order as callers see it.
type Order struct {
	ID        sale.OrderID `json:"id"`
	Sale      string       `json:"sale"`
	Buyer     string       `json:"buyer"`
	SKU       string       `json:"sku"`
	Quantity  int64        `json:"quantity"`
	Status    sale.Status  `json:"status" enum:"queued,unpaid,confirmed,expired,cancelled,failed"`
	Reason    sale.Code    `json:"reason,omitzero" required:"false" enum:"sold_out,limit_reached,sale_ended,rejected" doc:"Why it failed"`
	Price     int64        `json:"price_minor"`
	Total     int64        `json:"total_minor"`
	Currency  string       `json:"currency"`
	Version   int64        `json:"version" doc:"Grows with each change; keep the highest that you have seen"`
	Payments  []Payment    `json:"payments" nullable:"false"`
	CreatedAt string       `json:"created_at" format:"date-time"`
	PayBy     string       `json:"pay_by,omitzero" required:"false" format:"date-time"`
}

// OrderOf returns the order's document.
func OrderOf(o sale.Order) Order {
	return Order{
		ID: o.ID, Sale: o.ID.Sale(), Buyer: o.Buyer, SKU: o.SKU, Quantity: o.Quantity, Status: o.Status, Reason: o.Reason,
		Price: o.Price, Total: o.Total(), Currency: o.Currency, Version: o.Version,
		Payments: Each(o.Payments, PaymentOf), CreatedAt: Time(o.CreatedAt), PayBy: Time(o.PayBy),
	}
}

// Payment is a charge that the shop has reported.
type Payment struct {
	Reference string             `json:"reference"`
	Amount    int64              `json:"amount_minor"`
	Status    sale.PaymentStatus `json:"status" enum:"applied,refund_due,refunded"`
	Reason    string             `json:"reason,omitzero" required:"false" enum:"duplicate,late,cancelled,failed" doc:"Why it must go back"`
	At        string             `json:"at" format:"date-time"`
}

// PaymentOf returns the payment's document.
func PaymentOf(p sale.Payment) Payment {
	return Payment{Reference: p.Reference, Amount: p.Amount, Status: p.Status, Reason: p.Reason, At: Time(p.At)}
}

// Each converts every element of a list.
func Each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

// Or returns an optional field's value, or its default.
func Or[T any](field *T, otherwise T) T {
	if field == nil {
		return otherwise
	}
	return *field
}
