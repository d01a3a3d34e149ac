package codec

import (
	"cmp"
	"fmt"
	"strings"

	"doorbuster/sale"
)

const taskVersion = "1"

// AppendTask writes a task's payload: a line with the version, then a line for
// each reservation.
func AppendTask(b []byte, orders []sale.Order) []byte {
	b = append(b, taskVersion...)
	for i := range orders {
		b = append(append(b, '\n'), orders[i].ID...)
		b = AppendOrder(append(b, '\t'), orders[i])
	}
	return b
}

// Task reads what [AppendTask] wrote, and checks that it holds reservations.
func Task(payload string) ([]sale.Order, error) {
	version, body, _ := strings.Cut(payload, "\n")
	if version != taskVersion {
		return nil, fmt.Errorf("task version %.20q is unknown: %w", version, ErrMalformed)
	}
	orders := make([]sale.Order, 0, min(strings.Count(body, "\n")+1, len(body)/32))
	for line := range strings.SplitSeq(body, "\n") {
		f := fields{rest: line}
		o := f.order(f.id(""))
		if err := cmp.Or(f.end("a task's order"), checkReservation(o)); err != nil {
			return nil, err
		}
		orders = append(orders, o)
	}
	return orders, nil
}

func checkReservation(o sale.Order) error {
	request := sale.Request{Buyer: o.Buyer, SKU: o.SKU, Quantity: o.Quantity, ExpectedPrice: &o.Price}
	if request.Check() != nil || o.Status != sale.Queued || o.CreatedAt.IsZero() || len(o.Payments) > 0 {
		return fmt.Errorf("a task's order is no reservation: %w", ErrMalformed)
	}
	return nil
}
