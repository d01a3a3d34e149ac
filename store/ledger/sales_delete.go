package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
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
		if err := l.deleteOrders(ctx, s); err != nil {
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
			if err := deleteSaleCounts(ctx, tx, s); err != nil {
				return err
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
	// Keep only the settings that Purge needs to find the counters of the sale's limits.
	kept := codec.AppendSettings(nil, sale.Settings{Slug: s.Slug, Currency: s.Currency, Limits: s.Limits})
	const mark = `UPDATE sales SET deleted = ?, delivered = 1, archived = 1, details = ?, draw = NULL, job_due_ms = 1
		WHERE id = ?`
	_, err := tx.ExecContext(ctx, mark, purging, kept, s.id)
	return err
}

func (l *Reader) wasDeleted(ctx context.Context, slug string) (deleted bool, err error) {
	err = l.db.GetContext(ctx, &deleted, `SELECT EXISTS (SELECT 1 FROM sales WHERE slug = ? AND deleted > 0)`, slug)
	return deleted, err
}

// Purge deletes the remaining data of all sales that are marked as deleted.
func (l *Ledger) Purge(ctx context.Context) error {
	var rows []versionedSale
	query := `SELECT ` + columnList[saleRow]() + ` FROM sales WHERE job_due_ms = 1 AND deleted = ?`
	if err := l.db.SelectContext(ctx, &rows, query, purging); err != nil {
		return fmt.Errorf("listing deleted sales: %w", err)
	}
	for _, row := range rows {
		s, _ := row.sale() // an earlier release erased all settings at the deletion, but its sales had no limits
		s.id = row.ID
		if err := l.purge(ctx, s); err != nil {
			return fmt.Errorf("purging a deleted sale: %w", err)
		}
	}
	return nil
}

func (l *Ledger) purge(ctx context.Context, s storedSale) error {
	if err := l.deleteOrders(ctx, s); err != nil {
		return err
	}
	if err := l.deleteInSteps(ctx, s.id, []largeTable{{name: "journal", number: "seq", step: 200}}); err != nil {
		return err
	}
	return l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		const mark = `UPDATE sales SET deleted = ?, details = '', job_due_ms = 0 WHERE id = ?`
		if _, err := tx.ExecContext(ctx, mark, purged, s.id); err != nil {
			return err
		}
		return deleteRemainingRows(ctx, tx, s.id)
	})
}

// deleteOrders deletes the sale's orders. It deletes their counters first, because the orders are needed to find them.
func (l *Ledger) deleteOrders(ctx context.Context, s storedSale) error {
	if err := deleteSaleCounts(ctx, l.db, s); err != nil {
		return err
	}
	return l.deleteInSteps(ctx, s.id, orderTables())
}

// largeTable describes a table in which one sale may have millions of rows. The field "number" is the name of the
// column with the rows' sequence numbers. The field "step" says how many sequence numbers one DELETE statement covers.
type largeTable struct {
	name, number string
	step         int64
}

func orderTables() (tables []largeTable) {
	names := []string{"orders", "failures", "rehearsal_orders", waitingTable, "payment_references", "buyer_orders"}
	for _, name := range names {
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
		"draw_lists", "journal", "leases", "sale_search", "feed_cursors",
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
