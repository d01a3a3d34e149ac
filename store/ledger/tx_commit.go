package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// Commit is the result of running a batch of commands on one sale.
type Commit struct {
	Sale    sale.Sale     // the sale's state after the batch
	Results []sale.Result // one result for each command
	Entries []sale.Entry  // the entries that the batch added to the journal
}

// Commit runs a batch of commands on a sale. It locks the sale, loads the data that the commands need, applies the
// business rules of package sale, and writes the changes. Every command goes through these steps.
//
// After an error the outcome is unknown, because a COMMIT that reports a failure may still have succeeded. The only
// safe reaction is to retry the same commands.
func (l *Ledger) Commit(ctx context.Context, slug string, commands []sale.Command) (Commit, error) {
	c, err := l.commitBatch(ctx, slug, commands)
	if mayBeRowRefusal(err) && l.acceptsProbeOrder(ctx, slug) {
		// The batch failed, but the database accepts a test order. So either the error was temporary, or a row in the
		// batch caused the error. Try the batch again. If the batch fails again, we assume that a row is the cause.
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

// runOneSale runs a batch of commands on one sale. The transaction must already have the sale's lock.
func (l *Ledger) runOneSale(ctx context.Context, tx *sqlx.Tx, s storedSale, commands []sale.Command) (Commit, error) {
	t := l.newTransaction(tx)
	t.add(s, commands)
	commits, err := l.run(ctx, t)
	if err != nil {
		return Commit{}, err
	}
	return commits[0], nil
}

// The run method executes the commands of every sale in the transaction and writes the changes, but does not commit. It
// returns one result for each sale.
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
