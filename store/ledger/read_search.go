package ledger

import (
	"context"
	"fmt"

	"doorbuster/sale"
)

// MaxFound is the maximum number of orders that a search returns.
const MaxFound = 1000

func shopTables() []string { return []string{waitingTable, "orders", "failures"} }

// ByBuyer returns a buyer's recorded orders in the given sales. ByBuyer may run several SQL queries, and each query
// returns at most the latest [MaxFound] orders.
func (l *Reader) ByBuyer(ctx context.Context, sales []sale.Sale, buyer string) ([]sale.Order, error) {
	prefixes := make([]string, len(sales))
	for i, s := range sales {
		prefixes[i] = sale.BuyerPrefix(s.Slug, buyer)
	}
	latest := fmt.Sprintf(` ORDER BY created_at DESC LIMIT %d`, MaxFound)
	found, err := ordersByPrefix(ctx, l.reads, shopTables(), prefixes, latest)
	if err != nil {
		return nil, err
	}
	return PlainOrders(filterByBuyer(buyer, found))
}

// FindByReference returns the orders that have a payment with this reference.
func (l *Reader) FindByReference(ctx context.Context, reference string) ([]sale.Order, error) {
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
	return PlainOrders(found)
}

// WithRefundsDue returns the sale's orders for which the shop must refund some money. The argument "limit" is the
// maximum number of orders to return.
func (l *Reader) WithRefundsDue(ctx context.Context, slug string, limit int) ([]sale.Order, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	// If an order has a refund due, its column "details" contains the text "refund_due", in every format version. But a
	// payment's reference may contain the same text. So we decode each order that is found, and check it again.
	const where = `sale_id = ? AND n > ? AND INSTR(details, ?) > 0 ORDER BY n LIMIT ?`
	var due []RecordedOrder
	for _, table := range s.tables() {
		for after := int64(0); len(due) < limit; {
			args := arguments{s.id, after, []byte(sale.RefundDue), limit}
			query := orderQuery{tables: []string{table}, index: "PRIMARY", where: where, args: args}
			found, err := selectOrders(ctx, l.reads, query)
			if err != nil {
				return nil, err
			}
			for _, r := range found {
				after = r.N
				if r.HasRefundDue() {
					due = append(due, r)
				}
			}
			if len(found) < limit {
				break
			}
		}
	}
	due = dropStaleWaiting(due)
	return PlainOrders(due[:min(limit, len(due))])
}
