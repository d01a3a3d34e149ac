package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// Scan visits the orders that a sale has recorded so far, failed ones too, in
// their order and a page at a time. Between pages it holds no lock, snapshot or
// connection, so a slow reader costs the sale nothing.
func (l *Ledger) Scan(ctx context.Context, slug string, visit func(page []Recorded) error) error {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return err
	}
	return scan(ctx, l.reads, s, visit)
}

func scan(ctx context.Context, q sqlx.QueryerContext, s storedSale, visit func([]Recorded) error) error {
	const pageSize = 2000
	last := s.Totals.Orders()
	for done := int64(0); done < last; done += pageSize {
		page, err := selectOrders(ctx, q, orderQuery{
			tables: s.tables(),
			index:  "PRIMARY",
			where:  `sale_id = ? AND n > ? AND n <= ?`,
			args:   arguments{s.id, done, min(done+pageSize, last)},
		})
		if err != nil {
			return err
		}
		slices.SortFunc(page, byNumber)
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

// Overdue returns up to limit of a sale's unpaid orders that should have expired
// by now, the most overdue first.
func (l *Ledger) Overdue(ctx context.Context, s sale.Sale, now time.Time, limit int) (ids []sale.OrderID, err error) {
	table := storedSale{Sale: s}.table(sale.Unpaid)
	query := `SELECT id FROM ` + table + ` /*! FORCE INDEX (by_deadline) */
		WHERE sale_id = ` + saleID + ` AND status = 'unpaid' AND pay_by <= ? ORDER BY pay_by LIMIT ?`
	if err := l.db.SelectContext(ctx, &ids, query, s.Slug, s.LatestOverdue(sale.Instant(now)), limit); err != nil {
		return nil, fmt.Errorf("looking for overdue orders of %s: %w", s.Slug, err)
	}
	return ids, nil
}
