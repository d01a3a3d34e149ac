package ledger

import (
	"context"
	"fmt"
	"time"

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
	var c Commit
	err := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := l.lock(ctx, tx, slug)
		if err != nil {
			return err
		}
		c, err = run(ctx, tx, s, commands)
		return err
	})
	if refused(err) {
		return l.split(ctx, slug, commands, err)
	}
	if err != nil {
		return Commit{}, err
	}
	return c, nil
}

// split halves a batch of which the database refuses some row, until the
// command that wrote it fails alone.
func (l *Ledger) split(ctx context.Context, slug string, commands []sale.Command, refusal error) (Commit, error) {
	if len(commands) == 1 {
		if record, ok := commands[0].(sale.Record); ok && !record.Rejected {
			record.Rejected = true
			return l.Commit(ctx, slug, []sale.Command{record})
		}
		err := fmt.Errorf("%w: %w", sale.Errorf(sale.Internal, "the database refused this change"), refusal)
		return Commit{Results: []sale.Result{{Err: err}}}, nil
	}
	half := len(commands) / 2
	first, err := l.Commit(ctx, slug, commands[:half])
	if err != nil {
		return Commit{}, err
	}
	second, err := l.Commit(ctx, slug, commands[half:])
	if err != nil {
		return Commit{}, err
	}
	if second.Sale.Slug == "" {
		second.Sale = first.Sale
	}
	return Commit{
		Sale:    second.Sale,
		Results: append(first.Results, second.Results...),
		Entries: append(first.Entries, second.Entries...),
	}, nil
}

func run(ctx context.Context, tx *sqlx.Tx, s storedSale, commands []sale.Command) (Commit, error) {
	w, err := load(ctx, tx, s, sale.NeedsOf(commands))
	if err != nil {
		return Commit{}, err
	}
	now := sale.Instant(time.Now())
	results := w.book.Decide(now, commands)
	entries, err := w.write(ctx, now)
	return Commit{Sale: w.book.Sale, Results: results, Entries: entries}, err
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
