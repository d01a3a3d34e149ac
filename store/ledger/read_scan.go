package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// Scan calls visit with each page of the sale's orders, including failed orders. The orders are sorted by when they
// were recorded. Between pages, Scan keeps no lock, snapshot or connection, so a slow caller does not slow down the
// sale.
func (l *Reader) Scan(
	ctx context.Context, slug string, withWaiting bool, visit func(page []RecordedOrder) error,
) error {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return err
	}
	tables := s.tables()
	if !withWaiting && tables[0] == waitingTable {
		tables = tables[1:]
	}
	return scan(ctx, l.reads, s, tables, visit)
}

func scan(
	ctx context.Context, q sqlx.QueryerContext, s storedSale, tables []string, visit func([]RecordedOrder) error,
) error {
	const pageSize = 2000
	last := s.Totals.Orders()
	for done := int64(0); done < last; done += pageSize {
		page, err := ordersByNumber(ctx, q, s, tables, done, min(done+pageSize, last))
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

// ScanIDs calls visit with the ID of each of the sale's orders, including failed orders. The IDs are not sorted.
func (l *Reader) ScanIDs(ctx context.Context, slug string, visit func(sale.OrderID)) error {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return err
	}
	const pageSize = 20_000
	last := s.Totals.Orders()
	for done := int64(0); done < last; done += pageSize {
		for _, table := range s.tables() {
			var ids []string
			query := `SELECT id FROM ` + table + ` /*! FORCE INDEX (PRIMARY) */ WHERE sale_id = ? AND n > ? AND n <= ?`
			if err := l.reads.SelectContext(ctx, &ids, query, s.id, done, done+pageSize); err != nil {
				return fmt.Errorf("reading the ids of %s: %w", slug, err)
			}
			for _, id := range ids {
				visit(sale.OrderID(id))
			}
		}
	}
	return nil
}
