package ledger

import (
	"cmp"
	"context"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// Create creates a sale. It is idempotent: a second call with the same definition changes nothing, and returns a result
// whose field Repeat is true. Create fails if a sale with the same slug but a different definition exists.
func (l *Ledger) Create(ctx context.Context, create sale.Create) (Commit, error) {
	if err := create.Check(); err != nil {
		return Commit{}, err
	}
	var c Commit
	failure := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.insertSale(ctx, tx, create.Settings)
		if err != nil {
			return err
		}
		c, err = l.runOneSale(ctx, tx, s, []sale.Command{create})
		return err
	})
	if !isRowRefusal(failure) {
		return c, failure
	}

	slug := create.Settings.Slug
	if deleted, err := l.wasDeleted(ctx, slug); deleted || err != nil {
		taken := sale.Errorf(sale.SaleExists, "slug %q belonged to a deleted sale and cannot be used again", slug)
		return Commit{}, cmp.Or(err, taken)
	}
	first, err := entriesAfter(ctx, l.db, slug, 0, 1)
	switch {
	case err != nil:
		return Commit{}, err
	case len(first) == 0:
		return Commit{}, failure
	case create.Repeats(first[0]):
		return Commit{Results: []sale.Result{{Repeat: true}}}, nil
	}
	// A different sale already has this slug. We run the Create command on that existing sale, so that the command
	// returns its normal "sale_exists" error.
	return l.Commit(ctx, slug, []sale.Command{create})
}

// insertSale inserts the rows of a new, empty sale. The insert also gives the transaction the sale's lock.
func (l *Ledger) insertSale(ctx context.Context, tx *sqlx.Tx, s sale.Settings) (storedSale, error) {
	inserted, err := tx.ExecContext(ctx, `INSERT INTO sales (slug, rehearsal) VALUES (?, ?)`, s.Slug, s.Rehearsal)
	if err != nil {
		return storedSale{}, l.explainByVersion(ctx, tx, err)
	}
	if err := l.readAndCheckVersion(ctx, tx); err != nil {
		return storedSale{}, err
	}
	id, err := inserted.LastInsertId()
	if err != nil {
		return storedSale{}, err
	}
	for _, table := range []string{"deliveries", "pulses", "leases"} {
		if _, err := tx.ExecContext(ctx, `INSERT INTO `+table+` (sale_id) VALUES (?)`, id); err != nil {
			return storedSale{}, err
		}
	}
	now, err := l.now(ctx, tx)
	return storedSale{id: id, readAt: now}, err
}
