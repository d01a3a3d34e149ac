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
	c, err := l.commitTogether(ctx, slug, commands)
	if unlisted(err) && l.takesOtherRows(ctx, slug) {
		// Either the error has just passed, or it comes of one of the rows.
		c, err = l.commitTogether(ctx, slug, commands)
		if unlisted(err) {
			return l.split(ctx, slug, commands, err)
		}
	}
	if refused(err) {
		return l.split(ctx, slug, commands, err)
	}
	if unlisted(err) {
		err = errors.Join(err, l.holdForPayments(ctx, slug, commands))
	}
	return c, err
}

func (l *Ledger) commitTogether(ctx context.Context, slug string, commands []sale.Command) (Commit, error) {
	var c Commit
	err := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.lock(ctx, tx, slug)
		if err != nil {
			return err
		}
		c, err = run(ctx, tx, s, commands)
		return err
	})
	if err != nil {
		return Commit{}, err
	}
	return c, nil
}

func run(ctx context.Context, tx *sqlx.Tx, s storedSale, commands []sale.Command) (Commit, error) {
	w, err := load(ctx, tx, s, sale.NeedsOf(commands))
	if err != nil {
		return Commit{}, err
	}
	now := sale.Instant(s.readAt)
	results := w.book.Decide(now, commands)
	entries, err := w.write(ctx, now)
	if err != nil {
		return Commit{}, writeError{error: err, results: results}
	}
	return Commit{Sale: w.book.Sale, Results: results, Entries: entries}, nil
}

func (l *Ledger) inTransaction(ctx context.Context, work func(*sqlx.Tx) error) (err error) {
	const attempts = 3
	for range attempts {
		err = l.attempt(ctx, work)
		if !contended(err) {
			break
		}
	}
	return err
}

func (l *Ledger) attempt(ctx context.Context, work func(*sqlx.Tx) error) error {
	tx, err := l.db.BeginTxx(ctx, nil)
	if err != nil {
		return fmt.Errorf("beginning a transaction: %w", err)
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	return nil
}
