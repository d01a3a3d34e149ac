package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"doorbuster/sale"
)

// UnarchivedSale is a sale whose orders may be missing from the index by buyer.
type UnarchivedSale struct {
	Slug   string
	Closed bool
}

// UnarchivedSales returns the sales that are not archived, without rehearsals. To find a buyer in all sales, call
// UnarchivedSales first and read the index afterwards. A sale is then found even if it is archived in between.
func (l *Reader) UnarchivedSales(ctx context.Context) (sales []UnarchivedSale, err error) {
	const query = `SELECT slug, closed FROM sales /*! FORCE INDEX (by_archived) */
		WHERE archived = 0 AND rehearsal = 0 AND deleted = 0`
	if err := l.reads.SelectContext(ctx, &sales, query); err != nil {
		return nil, fmt.Errorf("listing the sales that are not archived: %w", err)
	}
	return sales, nil
}

// ArchivedSalesOf returns the closed sales that may contain data about the buyer. It returns each sale that the index
// lists for the buyer, and each closed sale that has receipts, because the index does not cover receipts.
func (l *Reader) ArchivedSalesOf(ctx context.Context, buyer string) (slugs []string, err error) {
	const query = `SELECT /*! STRAIGHT_JOIN */ s.slug FROM buyer_orders b JOIN sales s ON s.id = b.sale_id
			WHERE buyer_hash = ?
		UNION SELECT /*! STRAIGHT_JOIN */ s.slug FROM (SELECT DISTINCT slug FROM receipts) r
			JOIN sales s ON s.slug = r.slug WHERE closed = 1`
	if err := l.reads.SelectContext(ctx, &slugs, query, shortHash(buyer)); err != nil {
		return nil, fmt.Errorf("looking up a buyer's sales: %w", err)
	}
	return slugs, nil
}

// CursorAt returns the order's position in the list of a buyer's orders in all sales.
func CursorAt(o *sale.Order) sale.ListCursor {
	return sale.ListCursor{Number: o.CreatedAt.UnixMilli(), Text: string(o.ID)}
}

// NewestFirst compares two positions in the list of a buyer's orders in all sales.
func NewestFirst(a, b sale.ListCursor) int {
	return cmp.Or(cmp.Compare(b.Number, a.Number), cmp.Compare(b.Text, a.Text))
}

// OrdersInAllSales returns a buyer's recorded orders that follow the cursor. The result is not sorted. It contains at
// least the next "limit" orders, if that many exist, and may contain more orders and duplicates.
func (l *Reader) OrdersInAllSales(
	ctx context.Context, buyer string, unarchived []UnarchivedSale, after sale.ListCursor, limit int,
) ([]sale.Order, error) {
	prefixes := make([]string, len(unarchived))
	for i, s := range unarchived {
		prefixes[i] = sale.BuyerPrefix(s.Slug, buyer)
	}
	const next = ` AND buyer = ? AND (created_at < ? OR created_at = ? AND id < ?)
		ORDER BY created_at DESC, id DESC LIMIT ?`
	at := fromMillis(after.Number)
	found, err := ordersByPrefix(ctx, l.reads, shopTables(), prefixes, next, buyer, at, at, after.Text, limit)
	if err != nil {
		return nil, err
	}
	archived, err := l.archivedOrders(ctx, buyer, after, limit)
	if err != nil {
		return nil, err
	}
	return PlainOrders(append(found, archived...))
}

// archivedOrders reads the buyer's next orders through the index. The index also lists orders that have been erased,
// so several reads may be needed.
func (l *Reader) archivedOrders(
	ctx context.Context, buyer string, after sale.ListCursor, limit int,
) (found []RecordedOrder, err error) {
	const query = `SELECT /*! STRAIGHT_JOIN */ created_ms, b.id FROM buyer_orders b /*! FORCE INDEX (by_buyer) */
		JOIN sales s ON s.id = b.sale_id
		WHERE buyer_hash = ? AND n > 0 AND deleted = 0 AND (created_ms < ? OR created_ms = ? AND b.id < ?)
		ORDER BY created_ms DESC, b.id DESC LIMIT ?`
	for len(found) < limit {
		var rows []buyerRow
		err := l.reads.SelectContext(ctx, &rows, query, shortHash(buyer), after.Number, after.Number, after.Text, limit)
		if err != nil {
			return nil, fmt.Errorf("looking up a buyer's orders: %w", err)
		}
		ids := make([]sale.OrderID, len(rows))
		for i, row := range rows {
			ids[i] = sale.OrderID(row.ID)
			after = sale.ListCursor{Number: row.CreatedAt, Text: row.ID}
		}
		orders, err := ordersByID(ctx, l.reads, []string{"orders", "failures"}, ids)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(orders, func(r RecordedOrder) bool { return r.Buyer != buyer })...)
		if len(rows) < limit {
			break
		}
	}
	return found, nil
}
