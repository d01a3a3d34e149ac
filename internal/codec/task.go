package codec

import (
	"slices"
	"strings"

	"doorbuster/sale"
)

// Task is the payload of a task, and the body of a receipt.
type Task struct {
	Receipt string // the id that its orders' receipts have; a task of version 1 has none
	Orders  []sale.Order
}

func taskFields(m *message, t *Task) {
	text(m, 1, &t.Receipt)
	list(m, 2, &t.Orders, wholeOrder)
}

// AppendTask writes a task's payload.
func AppendTask(b []byte, t Task) []byte {
	size := 0
	for i := range t.Orders {
		size += t.Orders[i].Size()
	}
	return appendRecord(slices.Grow(b, size), &t, taskFields)
}

// ReadTask reads a payload of any version so far, and checks that it holds reservations.
func ReadTask(record []byte) (t Task, err error) {
	if isVersion1(record) {
		t.Orders, err = version1Task(string(record))
	} else {
		t.Orders = make([]sale.Order, 0, likelyOrders(record))
		err = readRecord(record, &t, taskFields)
	}
	if err != nil {
		return Task{}, err
	}
	if len(t.Orders) == 0 {
		return Task{}, ErrMalformed
	}
	for i := range t.Orders {
		if !isReservation(&t.Orders[i]) {
			return Task{}, ErrMalformed
		}
	}
	return t, nil
}

func isReservation(o *sale.Order) bool {
	wishes := make(sale.Wishes, 0, sale.MaxLines)
	for i, line := range o.Lines {
		wishes = append(wishes, sale.Wish{SKU: line.SKU, Quantity: line.Quantity, ExpectedPrice: &o.Lines[i].Price})
	}
	// The gate separates its fields with control characters.
	fitsTheGate := sale.CheckName("buyer", o.Buyer) == nil && !strings.Contains(string(o.Metadata), "\n")
	return fitsTheGate && wishes.Check() == nil && o.Status == sale.Queued && len(o.Payments) == 0
}
