package wire

import "doorbuster/sale"

// Orders is a list of orders.
type Orders struct {
	Orders []Order `json:"orders"`
}

// Cancellation is the options of a request to cancel.
type Cancellation struct {
	EvenIfConfirmed bool `json:"even_if_confirmed,omitzero" doc:"Also a confirmed order, making its payment refund_due"`

	Restock *bool `json:"restock,omitzero" doc:"True unless given. False takes the order's held units out of the stock"`
}

// Cancel returns the command, for an order that is yet to be named.
func (c Cancellation) Cancel(by sale.Actor) sale.Cancel {
	return sale.Cancel{By: by, EvenIfConfirmed: c.EvenIfConfirmed, WriteOff: !Or(c.Restock, true)}
}

// Extension is the body of a request to extend.
type Extension struct {
	PayBy string `json:"pay_by" doc:"With an offset, and later than the order's" example:"2027-03-01T10:30:00+01:00"`
}

// NewPayment is the report of a charge.
type NewPayment struct {
	Reference string `json:"reference" doc:"Names one charge within the order"`
	Amount    *int64 `json:"amount_minor,omitzero" doc:"What was charged; the total less the discount unless given"`
	Discount  int64  `json:"discount_minor,omitzero" doc:"What the shop has let off, which counts towards the total"`
}

// Refund is the report that money was paid back.
type Refund struct {
	Reference string `json:"reference" doc:"The payment's. Alone, it reports all of one that is refund_due"`

	Amount          *int64  `json:"amount_minor,omitzero" doc:"What this refund paid back; needs refund_reference"`
	RefundReference *string `json:"refund_reference,omitzero" doc:"Names one refund within the order"`
}

// Refund returns the command, for an order that is yet to be named, or the first fault in it.
func (r Refund) Refund() (sale.Refund, error) {
	refund := sale.Refund{Reference: r.Reference}
	switch {
	case r.Amount != nil && r.RefundReference != nil:
		refund.Part = &sale.PartRefund{Reference: *r.RefundReference, Amount: *r.Amount}
	case r.Amount != nil || r.RefundReference != nil:
		return refund, sale.Errorf(sale.InvalidRequest, "give both amount_minor and refund_reference, or neither")
	}
	return refund, refund.Check()
}

// Paid is the answer to a payment or a refund.
type Paid struct {
	Payment Payment `json:"payment"`
	Order   Order   `json:"order"`
}

// Event is a change that the shop is told of.
type Event struct {
	ID      string    `json:"id"`
	Type    sale.Kind `json:"type"` // its values are listed in schema.go
	At      string    `json:"at" format:"date-time"`
	Order   Order     `json:"order"`
	Payment *Payment  `json:"payment,omitzero"`
}

// EventOf returns the event's document.
func EventOf(e sale.Event) Event {
	event := Event{ID: e.ID(), Type: e.Kind, At: Time(e.At), Order: OrderOf(e.Order)}
	if i := e.Order.Payment(e.Reference); i >= 0 {
		event.Payment = &event.Order.Payments[i]
	}
	return event
}

// Events is a page of the feed, or without its cursor a webhook's body.
type Events struct {
	Events []Event `json:"events"`
	Next   string  `json:"next,omitzero" doc:"The after of the next request"`
}
