package codec

import (
	"slices"
	"strings"

	"doorbuster/sale"
)

// The receipt type is the body of a receipt row. In format versions 1 and 2, the tasks in the workers' queue also used
// this structure as their payload.
type receipt struct {
	ID     string // set only in records of version 2
	Orders []sale.Order
}

func receiptFields(m *message, r *receipt) {
	text(m, 1, &r.ID)
	list(m, 2, &r.Orders, completeOrderFields)
}

// AppendReceipt appends the encoded body of a receipt to b.
func AppendReceipt(b []byte, orders []sale.Order) []byte {
	size := 0
	for i := range orders {
		size += orders[i].Size()
	}
	return appendRecord(slices.Grow(b, size), &receipt{Orders: orders}, receiptFields)
}

// ReadReceipt decodes the body of a receipt. It also decodes the payload of a worker task in format version 1 or 2. The
// error is [ErrMalformed] if the record has no orders, or if any order is not a valid new order with the status
// "queued".
func ReadReceipt(record []byte) ([]sale.Order, error) {
	var r receipt
	var err error
	if isVersion1(record) {
		r.Orders, err = version1Task(string(record))
	} else {
		r.Orders = make([]sale.Order, 0, estimateOrderCount(record))
		err = readRecord(record, &r, receiptFields)
	}
	if err != nil {
		return nil, err
	}
	if len(r.Orders) == 0 {
		return nil, ErrMalformed
	}
	for i := range r.Orders {
		if !isReservation(&r.Orders[i]) {
			return nil, ErrMalformed
		}
	}
	return r.Orders, nil
}

func isReservation(o *sale.Order) bool {
	requested := make(sale.RequestedLines, 0, sale.MaxLines)
	for i, line := range o.Lines {
		requested = append(requested, sale.RequestedLine{
			SKU: line.SKU, Quantity: line.Quantity, ExpectedPrice: &o.Lines[i].Price,
		})
	}
	// The gate uses tabs and newlines as separators. So the buyer's ID must not contain a tab or a newline, and the
	// metadata must not contain a newline.
	safeForGate := sale.CheckName("buyer", o.Buyer) == nil && !strings.Contains(string(o.Metadata), "\n")
	safeForGate = safeForGate && o.Identities.Valid()
	return safeForGate && requested.Check() == nil && o.Status == sale.Queued && len(o.Payments) == 0
}
