package ledger

import (
	"context"
	"fmt"

	"doorbuster/sale"
)

// RepairRows repairs the sale's order rows that cannot be decoded. It rebuilds the columns "details", "basket" and
// "metadata" of each such row from the order's latest change in the journal.
func (l *Ledger) RepairRows(ctx context.Context, slug string) error {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return err
	}
	return scan(ctx, l.reads, s, s.tables(), func(page []RecordedOrder) error {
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

// repairRow rewrites one damaged order row. Commands never change a damaged order, so there is no concurrent change and
// repairRow needs no lock.
func (l *Ledger) repairRow(ctx context.Context, s storedSale, o RecordedOrder) error {
	var latest sale.Change
	err := l.walkHistory(ctx, o.ID, o.Entry, func(step HistoryStep) bool {
		latest = step.Change
		return false
	})
	if err != nil || latest.Order.ID == "" {
		return err
	}
	if latest.KeepsMetadata {
		if latest.Order.Metadata, err = l.keptMetadata(ctx, latest); err != nil {
			return err
		}
	}
	row, err := s.orderRow(latest.Order, o.location)
	if err != nil {
		return err
	}
	query := `UPDATE ` + s.table(o.Status) + ` SET details = ?, basket = ?, metadata = ?
		WHERE sale_id = ? AND n = ? AND entry = ?`
	_, err = l.db.ExecContext(ctx, query, row.Details, row.Basket, row.Metadata, s.id, o.N, o.Entry)
	return err
}
