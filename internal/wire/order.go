package wire

import "doorbuster/sale"

// Order is an order as the API returns it.
//
//nolint:lll // a struct tag cannot be split over several lines
type Order struct {
	ID       sale.OrderID `json:"id"`
	Sale     string       `json:"sale"`
	Buyer    string       `json:"buyer"`
	SKU      string       `json:"sku,omitzero" doc:"The SKU of the ordered item. Present only if the order has exactly one line."`
	Quantity int64        `json:"quantity" doc:"The total number of units in all lines of the order."`

	Status sale.Status `json:"status" enum:"queued,waiting,unpaid,confirmed,expired,cancelled,failed"`
	Reason sale.Code   `json:"reason,omitzero" enum:"sold_out,limit_reached,sale_ended,rejected" doc:"Why the order failed. Present only if the status is 'failed'."`

	Price     *int64    `json:"price_minor,omitzero" doc:"The unit price, in the currency's minor unit (such as cents). Present only if the order has exactly one line."`
	Total     int64     `json:"total_minor"`
	Balance   int64     `json:"balance_minor" doc:"This amount is 0 until a paid order is changed. After that, a positive balance is the amount that the buyer must still pay. A negative balance is the amount that you must refund."`
	Currency  string    `json:"currency"`
	Version   int64     `json:"version" doc:"A number that increases with each change to the order. If you receive several states of one order, keep the state with the highest version."`
	Payments  []Payment `json:"payments" nullable:"false"`
	CreatedAt string    `json:"created_at" format:"date-time"`
	PayBy     string    `json:"pay_by,omitzero" format:"date-time"`

	Lines    []Line        `json:"lines" nullable:"false"`
	Metadata sale.Metadata `json:"metadata,omitzero"`

	Lot          string `json:"lot,omitzero" doc:"The buyer's anonymous number on the draw's public list. Present only in a sale with a draw."`
	Chances      int64  `json:"chances,omitzero" doc:"The order's weight in the draw. Having 3 chances is like having 3 raffle tickets. Present only in a sale with a draw."`
	Place        int64  `json:"place,omitzero" doc:"The buyer's position in the result of the draw. The buyer in place 1 gets units first."`
	Ahead        *int64 `json:"ahead,omitzero" doc:"The number of orders that are ahead of this order on the waiting list, and that want one of the same items or pools. Present only when you poll a waiting order."`
	ExceedsStock bool   `json:"exceeds_stock,omitzero" doc:"True if the order wants more units than the whole stock of an item or a pool. The order can get its units only if an operator adds stock. Present only when you poll a waiting order."`
}

// Line is the part of an order that is about one item.
type Line struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Price    int64  `json:"price_minor" doc:"The unit price, in the currency's minor unit (such as cents)."`
}

// LinesOf converts an order's lines to their API representation.
func LinesOf(lines sale.Lines) []Line {
	return Each(lines, func(l sale.Line) Line { return Line(l) })
}

// SaleLines converts the order's lines to [sale.Lines].
func (o Order) SaleLines() sale.Lines {
	return Each(o.Lines, func(l Line) sale.Line { return sale.Line(l) })
}

// OrderOf converts an order to its API representation.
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
		Balance:   o.Balance,
		Currency:  o.Currency,
		Version:   o.Version,
		Payments:  paymentsOf(&o),
		CreatedAt: Time(o.CreatedAt),
		PayBy:     Time(o.PayBy),
		Lines:     LinesOf(o.Lines),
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
//
//nolint:lll // a struct tag cannot be split over several lines
type Payment struct {
	Reference string `json:"reference"`
	Amount    int64  `json:"amount_minor"`
	Discount  int64  `json:"discount_minor"`
	Refunded  int64  `json:"refunded_minor" doc:"The part of amount_minor that you have refunded."`
	Due       int64  `json:"due_minor" doc:"The part of amount_minor that you must still refund."`

	Status sale.PaymentStatus `json:"status" enum:"partial,applied,refund_due,refunded"`

	Reason string `json:"reason,omitzero" enum:"duplicate,late,waiting,expired,cancelled,failed,limit" doc:"Why the payment must be refunded. 'limit' means that the payment's identities would take the order past one of the sale's limits. 'duplicate' means that the order was already paid. 'late' means that the order expired first, and the payment arrived afterwards. 'expired' means that the payment arrived first, and the order expired afterwards. 'waiting', 'cancelled' and 'failed' mean that the order could not use the payment, because the order had that status."`
	At     string `json:"at" format:"date-time"`
}

// paymentsOf converts the order's payments to their API representation.
func paymentsOf(o *sale.Order) []Payment {
	payments := make([]Payment, len(o.Payments))
	for i, p := range o.Payments {
		payments[i] = Payment{
			Reference: p.Reference,
			Amount:    p.Amount,
			Discount:  p.Discount,
			Refunded:  p.RefundedAmount(),
			Due:       o.Due(i),
			Status:    p.Status,
			Reason:    p.Reason,
			At:        Time(p.At),
		}
	}
	return payments
}
