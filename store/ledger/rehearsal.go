package ledger

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// RemoveRehearsal deletes a rehearsal with all that it holds. No other sale can
// be deleted. Its row goes last, so a removal that is cut short can be run again.
func (l *Ledger) RemoveRehearsal(ctx context.Context, slug string) error {
	s, err := l.findSale(ctx, l.db, slug)
	if err != nil {
		return err
	}
	if !s.Rehearsal {
		return sale.Errorf(sale.WrongStatus, "only a rehearsal can be deleted; end this sale instead")
	}
	const step = 5000
	for n := int64(0); n < s.Totals.Orders(); n += step {
		for _, table := range []string{"rehearsal_orders", waitingTable, "payment_references"} {
			query := `DELETE FROM ` + table + ` WHERE sale_id = ? AND n > ? AND n <= ?`
			if _, err := l.db.ExecContext(ctx, query, s.id, n, n+step); err != nil {
				return fmt.Errorf("removing %s: %w", slug, err)
			}
		}
	}
	return l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM sales WHERE id = ?`, s.id); err != nil {
			return fmt.Errorf("removing %s: %w", slug, err)
		}
		for _, table := range []string{
			"rehearsal_orders", "payment_references", "journal", "items", "pools", "stock_keys", "blocked_buyers",
			"deliveries", "pulses", waitingTable, "waiting_groups", "draw_keys", "draw_lists",
		} {
			if _, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE sale_id = ?`, s.id); err != nil {
				return fmt.Errorf("removing %s: %w", slug, err)
			}
		}
		return nil
	})
}
