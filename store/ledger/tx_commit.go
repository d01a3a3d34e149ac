package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// Commit is what a batch of commands came to.
type Commit struct {
	Sale    sale.Sale     // as the batch left it
	Results []sale.Result // one for each command
	Entries []sale.Entry  // what it added to the journal
}

// Commit is the one road by which a sale changes: lock, load, decide, write.
//
// An error means that the outcome is unknown, since a failed COMMIT may still
// have committed. The caller may only send the same commands again.
func (l *Ledger) Commit(ctx context.Context, slug string, commands []sale.Command) (Commit, error) {
	c, err := l.commitBatch(ctx, slug, commands)
	if mayBeRowRefusal(err) && l.acceptsProbeOrder(ctx, slug) {
		// Either the error has just passed, or it comes of one of the rows.
		c, err = l.commitBatch(ctx, slug, commands)
		if mayBeRowRefusal(err) {
			return l.bisect(ctx, slug, commands, err)
		}
	}
	if isRowRefusal(err) {
		return l.bisect(ctx, slug, commands, err)
	}
	if mayBeRowRefusal(err) {
		err = errors.Join(err, l.suspendExpiryForPayments(ctx, slug, commands))
	}
	return c, err
}

func (l *Ledger) commitBatch(ctx context.Context, slug string, commands []sale.Command) (Commit, error) {
	var c Commit
	err := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.lockSale(ctx, tx, slug)
		if err != nil {
			return err
		}
		c, err = l.runOneSale(ctx, tx, s, commands)
		return err
	})
	if err != nil {
		return Commit{}, err
	}
	return c, nil
}

// runOneSale runs the batch of one sale that is locked.
func (l *Ledger) runOneSale(ctx context.Context, tx *sqlx.Tx, s storedSale, commands []sale.Command) (Commit, error) {
	t := newTransaction(tx)
	t.add(s, commands)
	commits, err := l.run(ctx, t)
	if err != nil {
		return Commit{}, err
	}
	return commits[0], nil
}

// run loads, decides and writes the batches of a transaction, and returns what each of them came to.
func (l *Ledger) run(ctx context.Context, t *transaction) ([]Commit, error) {
	gateNow := l.GateNow()
	if err := t.load(ctx); err != nil {
		return nil, err
	}
	commits := make([]Commit, len(t.batches))
	for i, b := range t.batches {
		b.set.GateAhead = gateNow.Sub(b.sale.readAt)
		commits[i].Results = b.set.Decide(b.sale.readAt, b.commands)
	}
	if err := t.write(ctx); err != nil {
		return nil, writeError{error: err, results: commits[0].Results}
	}
	for i, b := range t.batches {
		commits[i].Sale = b.set.Sale
		commits[i].Entries = b.entries
	}
	return commits, nil
}

func (l *Reader) inTransaction(ctx context.Context, fn func(*sqlx.Tx) error) (err error) {
	const attempts = 3
	for range attempts {
		err = transactOnce(ctx, l.db, fn)
		if !isLockConflict(err) {
			break
		}
	}
	return err
}

func transactOnce(ctx context.Context, db *sqlx.DB, fn func(*sqlx.Tx) error) error {
	tx, err := db.BeginTxx(ctx, nil)
	if err != nil {
		return fmt.Errorf("beginning a transaction: %w", err)
	}
	defer tx.Rollback()
	if err := fn(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	return nil
}
