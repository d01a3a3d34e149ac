package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// These are the values of the column sales.deleted. A deleted sale that had orders keeps its row in the sales table, so
// that its slug cannot be used again.
const (
	purging = 1 // the sale's rows in the other tables are still being deleted
	purged  = 2 // only the sale's row in the sales table is left
)

// Delete deletes a sale. There are three cases:
//   - A rehearsal (a temporary test sale) is deleted immediately.
//   - A sale that never had an order is also deleted immediately. If the sale is not closed, the caller must first make
//     the gate refuse new orders. A special escrow of the kind [sale.StopOrders] does that. Pass it as "escrow".
//   - A sale that had orders must be closed, and the argument "confirmed" must be true. The sale is only marked as
//     deleted, and [Ledger.Purge] removes its data later.
func (l *Ledger) Delete(ctx context.Context, slug string, confirmed bool, escrow sale.Escrow) error {
	s, err := l.findSale(ctx, l.db, slug)
	if errors.Is(err, sale.ErrSaleNotFound) && confirmed {
		if deleted, err := l.wasDeleted(ctx, slug); deleted || err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	// For a rehearsal (a temporary test sale), delete the orders first and the sale's row last. If the deletion is
	// interrupted, a retry can then still find the sale.
	if s.Rehearsal {
		if err := l.deleteInSteps(ctx, s.id, orderTables()); err != nil {
			return fmt.Errorf("deleting %s: %w", slug, err)
		}
	}
	return l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.lockSale(ctx, tx, slug)
		if err != nil {
			return err
		}
		if !s.Rehearsal && !s.Closed && s.Totals.Orders() == 0 {
			if err := escrow.Check(sale.Demand{Kind: sale.StopOrders}, s.readAt); err != nil {
				return err
			}
		}
		if s.Rehearsal || s.Totals.Orders() == 0 {
			if _, err := tx.ExecContext(ctx, `DELETE FROM sales WHERE id = ?`, s.id); err != nil {
				return fmt.Errorf("deleting %s: %w", slug, err)
			}
			return deleteRemainingRows(ctx, tx, s.id)
		}
		return l.markDeleted(ctx, tx, s, confirmed)
	})
}

func (l *Ledger) markDeleted(ctx context.Context, tx *sqlx.Tx, s storedSale, confirmed bool) error {
	// If no webhook is configured, the column "sender" is empty, and no event counts as undelivered.
	var undelivered bool
	const query = `SELECT sender <> '' AND (seq < ? OR remaining > 0) FROM deliveries WHERE sale_id = ?`
	if err := tx.GetContext(ctx, &undelivered, query, s.Head.Seq, s.id); err != nil {
		return fmt.Errorf("reading the webhook's cursor of %s: %w", s.Slug, err)
	}
	if err := s.CheckDeletion(confirmed, undelivered); err != nil {
		return err
	}
	// Take a one-minute lease on the sale, so that workers skip the sale while this process deletes the sale's data. If
	// any data is left after that minute, a worker deletes the remaining data.
	if _, err := tx.ExecContext(ctx, setLease, l.GateNow().Add(time.Minute).UnixMilli(), s.id); err != nil {
		return err
	}
	const mark = `UPDATE sales SET deleted = ?, delivered = 1, details = '', draw = NULL, job_due_ms = 1 WHERE id = ?`
	_, err := tx.ExecContext(ctx, mark, purging, s.id)
	return err
}

func (l *Reader) wasDeleted(ctx context.Context, slug string) (deleted bool, err error) {
	err = l.db.GetContext(ctx, &deleted, `SELECT EXISTS (SELECT 1 FROM sales WHERE slug = ? AND deleted > 0)`, slug)
	return deleted, err
}

// Purge deletes the remaining data of all sales that are marked as deleted.
func (l *Ledger) Purge(ctx context.Context) error {
	var ids []int64
	const query = `SELECT id FROM sales WHERE job_due_ms = 1 AND deleted = ?`
	if err := l.db.SelectContext(ctx, &ids, query, purging); err != nil {
		return fmt.Errorf("listing deleted sales: %w", err)
	}
	for _, id := range ids {
		journal := largeTable{name: "journal", number: "seq", step: 200}
		if err := l.deleteInSteps(ctx, id, append(orderTables(), journal)); err != nil {
			return fmt.Errorf("purging a deleted sale: %w", err)
		}
		err := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
			const mark = `UPDATE sales SET deleted = ?, job_due_ms = 0 WHERE id = ?`
			if _, err := tx.ExecContext(ctx, mark, purged, id); err != nil {
				return err
			}
			return deleteRemainingRows(ctx, tx, id)
		})
		if err != nil {
			return fmt.Errorf("purging a deleted sale: %w", err)
		}
	}
	return nil
}

// largeTable describes a table in which one sale may have millions of rows. The field "number" is the name of the
// column with the rows' sequence numbers. The field "step" says how many sequence numbers one DELETE statement covers.
type largeTable struct {
	name, number string
	step         int64
}

func orderTables() (tables []largeTable) {
	for _, name := range []string{"orders", "failures", "rehearsal_orders", waitingTable, "payment_references"} {
		tables = append(tables, largeTable{name: name, number: "n", step: 5000})
	}
	return tables
}

// deleteInSteps deletes a sale's rows from the large tables. It uses many small statements, so that no statement runs
// for long.
func (l *Ledger) deleteInSteps(ctx context.Context, id int64, tables []largeTable) error {
	for _, t := range tables {
		var last int64
		query := `SELECT COALESCE(MAX(` + t.number + `), 0) FROM ` + t.name + ` WHERE sale_id = ?`
		if err := l.db.GetContext(ctx, &last, query, id); err != nil {
			return err
		}
		query = `DELETE FROM ` + t.name + ` WHERE sale_id = ? AND ` + t.number + ` > ? AND ` + t.number + ` <= ?`
		for ; last > 0; last -= t.step {
			if _, err := l.db.ExecContext(ctx, query, id, last-t.step, last); err != nil {
				return err
			}
		}
	}
	return nil
}

func deleteRemainingRows(ctx context.Context, tx *sqlx.Tx, id int64) error {
	tables := []string{
		"items", "pools", "stock_keys", "blocked_buyers", "deliveries", "pulses", "waiting_groups", "draw_keys",
		"draw_lists", "journal", "leases",
	}
	for _, t := range orderTables() {
		tables = append(tables, t.name)
	}
	for _, table := range tables {
		if _, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE sale_id = ?`, id); err != nil {
			return fmt.Errorf("deleting from %s: %w", table, err)
		}
	}
	return nil
}
