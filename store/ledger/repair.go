package ledger

import (
	"context"
	"fmt"
	"slices"

	"doorbuster/internal/codec"
)

// RepairRows gives each order whose details cannot be read those of its latest change in the journal.
func (l *Ledger) RepairRows(ctx context.Context, slug string) error {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return err
	}
	return scan(ctx, l.reads, s, func(page []Recorded) error {
		for _, o := range page {
			if o.Damage == nil {
				continue
			}
			if err := l.repairRow(ctx, s, o); err != nil {
				return fmt.Errorf("repairing the row of order %s: %w", o.ID, err)
			}
		}
		return nil
	})
}

// repairRow needs no lock, since no command changes a damaged order.
func (l *Ledger) repairRow(ctx context.Context, s storedSale, o Recorded) error {
	entries, err := entriesAfter(ctx, l.reads, s.Slug, o.Entry-1, 1)
	if err != nil || len(entries) == 0 {
		return err
	}
	for _, c := range slices.Backward(entries[0].Changes) {
		if c.Order.ID == o.ID {
			query := `UPDATE ` + s.table(o.Status) + ` SET details = ? WHERE sale_id = ? AND n = ? AND entry = ?`
			_, err := l.db.ExecContext(ctx, query, codec.OrderDetails(c.Order), s.id, o.N, o.Entry)
			return err
		}
	}
	return nil
}
