package ledger

import (
	"context"
	"fmt"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

func shopTables() []string { return []string{waitingTable, "orders", "failures"} }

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

// CountUnpaidAtOtherPrice returns how many unpaid orders contain the item at a unit price other than the given price.
func (l *Reader) CountUnpaidAtOtherPrice(ctx context.Context, slug, sku string, price int64) (n int64, err error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return 0, err
	}
	// An order with several lines has an empty column "sku", and its lines are in the column "basket".
	query := `SELECT basket, quantity FROM ` + s.table(sale.Unpaid) + `
		WHERE sale_id = ? AND status = ? AND (sku = ? AND price_minor <> ? OR sku = '')`
	rows, err := l.reads.QueryContext(ctx, query, s.id, string(sale.Unpaid), sku, price)
	if err != nil {
		return 0, fmt.Errorf("counting the unpaid orders of %s: %w", slug, err)
	}
	defer rows.Close()
	for rows.Next() {
		var basket []byte
		var summary sale.Line
		if err := rows.Scan(&basket, &summary.Quantity); err != nil {
			return 0, err
		}
		lines, err := codec.ReadBasket(basket, summary)
		line := lines.Of(sku)
		if len(basket) == 0 || err == nil && line.Quantity > 0 && line.Price != price {
			n++
		}
	}
	return n, rows.Err()
}

// SalesAmong checks the given slugs, and returns each slug that belongs to a sale. The sale may have been deleted.
func (l *Reader) SalesAmong(ctx context.Context, slugs []string) (found []string, err error) {
	query := `SELECT slug FROM sales WHERE slug IN ` + placeholders(len(slugs))
	if err := l.reads.SelectContext(ctx, &found, query, withStrings(nil, slugs)...); err != nil {
		return nil, fmt.Errorf("looking up sales: %w", err)
	}
	return found, nil
}
