package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// EraseBuyer removes one buyer's personal data from the rows and the journal of a closed sale, in one transaction.
func (l *Ledger) EraseBuyer(ctx context.Context, slug, buyer string) error {
	selected := sale.OneBuyer(slug, buyer)
	return l.eraseLocked(ctx, slug, func(tx *sqlx.Tx, s storedSale) error {
		found, err := ordersByPrefix(ctx, tx, s.lockedTables(), prefixesOf(slug, []string{buyer}), "")
		if err != nil {
			return err
		}
		found = slices.DeleteFunc(found, func(r RecordedOrder) bool { return !selected(r.Buyer) })
		if _, err := l.eraseRows(ctx, tx, s, found); err != nil {
			return err
		}
		if err := unblock(ctx, tx, s, []string{buyer}); err != nil {
			return err
		}
		return eraseHistory(ctx, tx, s, buyer, found)
	})
}

// eraseLocked runs one step of an erasure, in a transaction that has the sale's lock.
func (l *Ledger) eraseLocked(ctx context.Context, slug string, step func(*sqlx.Tx, storedSale) error) error {
	err := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.lockSale(ctx, tx, slug)
		if err != nil {
			return err
		}
		return step(tx, s)
	})
	if err != nil {
		return fmt.Errorf("erasing personal data in %s: %w", slug, err)
	}
	return nil
}

// eraseRows removes the personal data from the orders' rows, and subtracts the orders from the counters of the
// sale's limits. It returns the changed orders, as they were before the change.
func (l *Ledger) eraseRows(
	ctx context.Context, tx *sqlx.Tx, s storedSale, found []RecordedOrder,
) (erased []sale.Order, err error) {
	freed := sale.Counts{}
	rows := map[string][]orderRow{} // keyed by table name
	columns := []string{"buyer"}
	for _, r := range found {
		if r.Damage != nil {
			return nil, r.Damage
		}
		if !r.HasPersonalData() {
			continue
		}
		after := r.Erased()
		row, err := s.orderRow(after, r.location)
		if err != nil {
			return nil, err
		}
		columns = appendChangedColumns(columns, &r.Order, &after, row.Details)
		rows[s.table(r.Status)] = append(rows[s.table(r.Status)], row)
		erased = append(erased, r.Order)
		freed.Add(&s.Settings, &r.Order, -1)
	}
	columns = distinct(columns)
	for table := range rows {
		spec := updateSpec{table: table, saleID: s.id, key: "n", columns: columns}
		if err := update(ctx, tx, spec, rows[table]); err != nil {
			return nil, err
		}
	}
	return erased, l.addCounts(ctx, tx, appendCounts(nil, s.id, freed))
}

// unblock deletes the buyers from the sale's list of blocked buyers.
func unblock(ctx context.Context, tx *sqlx.Tx, s storedSale, buyers []string) error {
	if len(buyers) == 0 {
		return nil
	}
	statement := `DELETE FROM blocked_buyers WHERE sale_id = ? AND buyer IN ` + placeholders(len(buyers))
	_, err := tx.ExecContext(ctx, statement, withStrings(arguments{s.id}, buyers)...)
	return err
}

// eraseHistory removes a buyer's personal data from two kinds of journal entries. The first kind is an administrative
// entry that mentions the buyer, such as an entry for blocking the buyer. The second kind is an entry that changed one
// of the buyer's orders. To find the second kind, eraseHistory follows the link from each change to the order's
// previous change.
func eraseHistory(ctx context.Context, tx *sqlx.Tx, s storedSale, buyer string, found []RecordedOrder) error {
	var mentions []int64
	const query = `SELECT seq FROM journal WHERE sale_id = ? AND admin = 1 AND INSTR(body, ?) > 0`
	if err := tx.SelectContext(ctx, &mentions, query, s.id, []byte(buyer)); err != nil {
		return err
	}
	left := map[int64]bool{}
	for _, seq := range mentions {
		left[seq] = true
	}
	for _, r := range found {
		left[r.Entry] = true
	}
	for len(left) > 0 {
		for _, seq := range slices.Backward(slices.Sorted(maps.Keys(left))) {
			changes, err := eraseEntry(ctx, tx, s, seq, sale.OneBuyer(s.Slug, buyer))
			if err != nil {
				return err
			}
			for _, change := range changes {
				if change.Previous > 0 {
					left[change.Previous] = true
				}
			}
			delete(left, seq)
		}
	}
	return nil
}

// eraseEntry removes the personal data of the selected buyers from journal entry number seq. It returns the changes in
// that entry that are about these buyers.
func eraseEntry(
	ctx context.Context, tx *sqlx.Tx, s storedSale, seq int64, selected sale.BuyerFilter,
) ([]sale.Change, error) {
	entries, err := entriesAfter(ctx, tx, s.Slug, seq-1, 1)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	changes := entries[0].Changes
	erased := sale.Erase(changes, selected)
	if len(erased) == 0 {
		return nil, nil
	}
	const rewrite = `UPDATE journal SET body = ? WHERE sale_id = ? AND seq = ?`
	_, err = tx.ExecContext(ctx, rewrite, codec.AppendChanges(nil, changes), s.id, seq)
	return erased, err
}
