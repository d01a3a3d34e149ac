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

func shopTables() []string { return []string{"orders", "failures"} }

// ByBuyer returns a buyer's recorded orders in the sales, up to [MaxFound] of the latest.
func (l *Ledger) ByBuyer(ctx context.Context, sales []sale.Sale, buyer string) ([]sale.Order, error) {
	prefixes := make([]string, len(sales))
	for i, s := range sales {
		prefixes[i] = sale.BuyerPrefix(s.Slug, buyer)
	}
	latest := fmt.Sprintf(` ORDER BY created_at DESC LIMIT %d`, MaxFound)
	found, err := ordersByPrefix(ctx, l.reads, shopTables(), prefixes, latest)
	if err != nil {
		return nil, err
	}
	return WholeOrders(onlyOf(buyer, found))
}

// ByReference returns the orders that have a payment with this reference.
func (l *Ledger) ByReference(ctx context.Context, reference string) ([]sale.Order, error) {
	var rows []referenceRow
	err := l.reads.SelectContext(ctx, &rows, `SELECT sale_id, n FROM payment_references WHERE reference = ? LIMIT 400`,
		reference)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	where := repeat(`(sale_id = ? AND n = ?)`, ` OR `, len(rows))
	query := orderQuery{tables: shopTables(), index: "PRIMARY", where: where}
	for _, row := range rows {
		query.args = append(query.args, row.SaleID, row.N)
	}
	found, err := selectOrders(ctx, l.reads, query)
	if err != nil {
		return nil, err
	}
	return WholeOrders(found)
}

// Step is one change in an order's history.
type Step struct {
	sale.Change
	At time.Time
}

// History returns an order's latest changes, oldest first. Each change names the entry of the one before,
// so it reads only the entries that concern the order.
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
					history = append(history, Step{Change: c, At: e.At})
					seq = c.Previous
				}
			}
		}
	}
	slices.Reverse(history)
	return history, nil
}
