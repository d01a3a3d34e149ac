package wire

import "doorbuster/sale"

// Orders is a list of orders, or one page of such a list.
//
//nolint:lll // a struct tag cannot be split over several lines
type Orders struct {
	Orders []Order `json:"orders"`
	Next   string  `json:"next,omitzero" doc:"To get the next page, send this value as the query parameter 'after'. Present only in a paged list that has more pages."`
}

// Cancellation contains the options of a request to cancel an order.
//
//nolint:lll // a struct tag cannot be split over several lines
type Cancellation struct {
	EvenIfConfirmed bool `json:"even_if_confirmed,omitzero" doc:"Set this to true to cancel the order even if it is confirmed. The payments that paid for the order then get the status 'refund_due'."`

	Restock *bool `json:"restock,omitzero" doc:"Whether the order's units go back on sale. The default is true. If you send false, the units are removed from the stock."`
}

// Cancel converts the options to a command. The caller must set the command's order ID.
func (c Cancellation) Cancel(by sale.Actor) sale.Cancel {
	return sale.Cancel{By: by, EvenIfConfirmed: c.EvenIfConfirmed, WriteOff: !Or(c.Restock, true)}
}

// OrderCancellation is the body of a request to cancel one order.
//
//nolint:lll // a struct tag cannot be split over several lines
type OrderCancellation struct {
	Cancellation
	Keep int64 `json:"keep_minor,omitzero" minimum:"0" doc:"The amount that you keep from the order's payments, for example as a fee. You must refund only the rest."`
}

// Cancel converts the request to a command. The caller must set the command's order ID.
func (c OrderCancellation) Cancel(by sale.Actor) sale.Cancel {
	cancel := c.Cancellation.Cancel(by)
	cancel.Fee = c.Keep
	return cancel
}

// OperatorCancellation is the body of an operator's request to cancel one order.
type OperatorCancellation struct {
	OrderCancellation
	Note string `json:"note,omitempty" doc:"A note for the sale's change log and for the order's history."`
}

// Extension is the body of a request to give an unpaid order more time to pay.
//
//nolint:lll // a struct tag cannot be split over several lines
type Extension struct {
	PayBy string `json:"pay_by" doc:"The new payment deadline, with a UTC offset. It must be later than the order's current pay_by." example:"2027-03-01T10:30:00+01:00"`
}

// NewPayment is the body of a request to report a payment.
//
//nolint:lll // a struct tag cannot be split over several lines
type NewPayment struct {
	Reference string `json:"reference" doc:"Your ID for the charge. It needs to be unique only within this order."`
	Amount    *int64 `json:"amount_minor,omitzero" doc:"The amount that you charged, in the currency's minor unit (such as cents). The default is the order's total minus discount_minor. If the order has a positive balance_minor, the default is that balance minus discount_minor."`
	Discount  int64  `json:"discount_minor,omitzero" doc:"The part of the order's total that you chose not to charge. The order is fully paid when its payments and discounts together equal its total."`

	Identities Texts `json:"identities,omitzero" doc:"Up to 5 values by which you recognise the payer, such as the card's fingerprint. If they would take the order past one of the sale's limits, the payment gets the status 'refund_due' with the reason 'limit'."`
}

// Pay converts the request to a command, or returns a validation error. The caller must set the command's order ID and
// identities.
func (p NewPayment) Pay(by sale.Actor) (sale.Pay, error) {
	pay := sale.Pay{By: by, Reference: p.Reference, Amount: p.Amount, Discount: p.Discount}
	return pay, pay.Check()
}

// Refund is the body of a request to report a refund that the shop has made.
//
//nolint:lll // a struct tag cannot be split over several lines
type Refund struct {
	Reference string `json:"reference" doc:"The reference of the payment that you refunded. If the payment has the status 'refund_due' and you refunded its whole due_minor, omit the other fields."`

	Amount          *int64  `json:"amount_minor,omitzero" doc:"The amount that you refunded, in the currency's minor unit (such as cents). Send it together with refund_reference."`
	RefundReference *string `json:"refund_reference,omitzero" doc:"Your ID for this refund. The ID must be unique within the order, and makes the request safe to retry. Send this field together with amount_minor."`

	Version int64 `json:"version,omitzero" minimum:"1" doc:"The order's version that you last read. If you send this field and the order has changed since, the refund is not recorded, and the error is 'order_changed'."`
}

// Refund converts the request to a command, or returns a validation error. The caller must set the command's order ID.
func (r Refund) Refund() (sale.Refund, error) {
	refund := sale.Refund{Reference: r.Reference, Version: r.Version}
	switch {
	case r.Amount != nil && r.RefundReference != nil:
		refund.Part = &sale.PartialRefund{Reference: *r.RefundReference, Amount: *r.Amount}
	case r.Amount != nil || r.RefundReference != nil:
		return refund, sale.Errorf(sale.InvalidRequest, "send both amount_minor and refund_reference, or neither")
	}
	return refund, refund.Check()
}

// Paid is the response to a request that reports a payment or a refund.
type Paid struct {
	Payment Payment `json:"payment"`
	Order   Order   `json:"order"`
}
