package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"doorbuster/sale"
)

// MaxFound bounds the orders that a search returns.
const MaxFound = 1000

// ByBuyer returns a buyer's recorded orders in the sales, up to [MaxFound] of the latest.
func (l *Ledger) ByBuyer(ctx context.Context, sales []sale.Sale, buyer string) ([]sale.Order, error) {
	prefixes := make([]string, len(sales))
	for i, s := range sales {
		prefixes[i] = sale.BuyerPrefix(s.Slug, buyer)
	}
	found, err := ordersByPrefix(ctx, l.reads, shopTables(), prefixes, fmt.Sprintf(` ORDER BY created_at DESC LIMIT %d`, MaxFound))
	return ordersOf(found, buyer), err
}

// ByReference returns the orders that have a payment with this reference.
func (l *Ledger) ByReference(ctx context.Context, reference string) ([]sale.Order, error) {
	var places []struct{ Sale, N int64 }
	err := l.reads.SelectContext(ctx, &places, `SELECT sale_id AS sale, n FROM payment_references WHERE reference = ? LIMIT 400`, reference)
	if err != nil || len(places) == 0 {
		return nil, err
	}
	var args row
	for _, p := range places {
		args = append(args, p.Sale, p.N)
	}
	found, err := selectOrders(ctx, l.reads, shopTables(), "PRIMARY", repeat(`(sale_id = ? AND n = ?)`, ` OR `, len(places)), args)
	return ordersOf(found, ""), err
}

func shopTables() []string { return []string{"orders", "failures"} }

// ordersOf returns the orders of one buyer or, with none named, all of them.
func ordersOf(found []Recorded, buyer string) (orders []sale.Order) {
	for _, r := range found {
		if buyer == "" || r.Buyer == buyer {
			orders = append(orders, r.Order)
		}
	}
	return orders
}

// Step is one change in an order's history.
type Step struct {
	sale.Change
	At time.Time
}

// History returns an order's latest changes, oldest first. Each change names the
// entry of the one before, so it reads only the entries that concern the order.
func (l *Ledger) History(ctx context.Context, o Recorded) (history []Step, err error) {
	const most = 200
	for seq := o.Entry; seq > 0 && len(history) < most; {
		entries, err := entriesAfter(ctx, l.reads, o.ID.Sale(), seq-1, 1)
		if err != nil {
			return nil, err
		}
		seq = 0
		for _, e := range entries {
			for _, c := range slices.Backward(e.Changes) {
				if c.Order.ID == o.ID {
					history, seq = append(history, Step{c, e.At}), c.Previous
				}
			}
		}
	}
	slices.Reverse(history)
	return history, nil
}
