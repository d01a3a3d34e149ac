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

// Erase removes a buyer's personal data from the rows and the journal of a closed sale, in one transaction. It returns
// the IDs of the buyer's orders.
func (l *Ledger) Erase(ctx context.Context, slug, buyer string) (ids []sale.OrderID, err error) {
	err = l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.lockSale(ctx, tx, slug)
		if err != nil {
			return err
		}
		found, err := ordersByPrefix(ctx, tx, s.lockedTables(), prefixesOf(slug, []string{buyer}), "")
		if err != nil {
			return err
		}
		found = filterByBuyer(buyer, found)
		if ids, err = eraseRows(ctx, tx, s, found); err != nil {
			return err
		}
		const unblock = `DELETE FROM blocked_buyers WHERE sale_id = ? AND buyer = ?`
		if _, err := tx.ExecContext(ctx, unblock, s.id, buyer); err != nil {
			return err
		}
		return eraseEntries(ctx, tx, s, buyer, found)
	})
	if err != nil {
		return nil, fmt.Errorf("erasing a buyer in %s: %w", slug, err)
	}
	return ids, nil
}

func eraseRows(ctx context.Context, tx *sqlx.Tx, s storedSale, found []RecordedOrder) (ids []sale.OrderID, err error) {
	rows := map[string][]orderRow{} // keyed by table name
	for _, r := range found {
		if r.Damage != nil {
			return nil, r.Damage
		}
		row, err := s.orderRow(r.Erased(), r.location)
		if err != nil {
			return nil, err
		}
		rows[s.table(r.Status)] = append(rows[s.table(r.Status)], row)
		ids = append(ids, r.ID)
	}
	for table, erased := range rows {
		spec := updateSpec{table: table, saleID: s.id, key: "n", columns: []string{"buyer", "details", "metadata"}}
		if err := update(ctx, tx, spec, erased); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// eraseEntries removes the buyer's personal data from two kinds of journal entries. The first kind is an administrative
// entry that mentions the buyer, such as an entry for blocking the buyer. The second kind is an entry that changed one
// of the buyer's orders. To find the second kind, eraseEntries follows the link from each change to the order's
// previous change.
func eraseEntries(ctx context.Context, tx *sqlx.Tx, s storedSale, buyer string, found []RecordedOrder) error {
	var blocking []int64
	const query = `SELECT seq FROM journal WHERE sale_id = ? AND admin = 1 AND INSTR(body, ?) > 0`
	if err := tx.SelectContext(ctx, &blocking, query, s.id, []byte(buyer)); err != nil {
		return err
	}
	left := map[int64]bool{}
	for _, seq := range blocking {
		left[seq] = true
	}
	for _, r := range found {
		left[r.Entry] = true
	}
	for len(left) > 0 {
		for _, seq := range slices.Backward(slices.Sorted(maps.Keys(left))) {
			earlier, err := eraseEntry(ctx, tx, s, seq, buyer)
			if err != nil {
				return err
			}
			for _, previous := range earlier {
				left[previous] = true
			}
			delete(left, seq)
		}
	}
	return nil
}

// eraseEntry removes the buyer's personal data from one journal entry, whose number is "seq". For each of the buyer's
// orders in that entry, it returns the number of the previous entry that changed the order, if there is one. The caller
// can then erase those entries too.
func eraseEntry(ctx context.Context, tx *sqlx.Tx, s storedSale, seq int64, buyer string) (earlier []int64, err error) {
	entries, err := entriesAfter(ctx, tx, s.Slug, seq-1, 1)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	changes := entries[0].Changes
	erased := sale.Erase(changes, buyer)
	if len(erased) == 0 {
		return nil, nil
	}
	for _, change := range erased {
		if change.Previous > 0 {
			earlier = append(earlier, change.Previous)
		}
	}
	const rewrite = `UPDATE journal SET body = ? WHERE sale_id = ? AND seq = ?`
	_, err = tx.ExecContext(ctx, rewrite, codec.AppendChanges(nil, changes), s.id, seq)
	return earlier, err
}
