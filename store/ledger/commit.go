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
func (l *Ledger) Commit(ctx context.Context, slug string, commands []sale.Command) (c Commit, err error) {
	err = l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		s, err := lock(ctx, tx, slug)
		if err == nil {
			c, err = run(ctx, tx, s, commands)
		}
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
	return Commit{second.Sale, append(first.Results, second.Results...), append(first.Entries, second.Entries...)}, nil
}

// Create makes a sale. Sent again, the same definition is a repeat; another
// one under its slug is refused.
func (l *Ledger) Create(ctx context.Context, create sale.Create) (c Commit, err error) {
	if err := create.Check(); err != nil {
		return c, err
	}
	slug := create.Settings.Slug
	err = l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		inserted, err := tx.ExecContext(ctx, `INSERT INTO sales (slug, rehearsal) VALUES (?, ?)`, slug, create.Settings.Rehearsal)
		if err != nil {
			return err
		}
		var s saleRow
		if s.id, err = inserted.LastInsertId(); err != nil {
			return err
		}
		if err := insert(ctx, tx, "deliveries", "sale_id", []row{{s.id}}); err != nil {
			return err
		}
		c, err = run(ctx, tx, s, []sale.Command{create})
		return err
	})
	if !refused(err) {
		return c, err
	}
	first, readErr := entriesAfter(ctx, l.db, slug, 0, 1)
	switch {
	case readErr != nil:
		return Commit{}, readErr
	case len(first) == 0:
		return Commit{}, err
	case create.Repeats(first[0]):
		return Commit{Results: []sale.Result{{Repeat: true}}}, nil
	}
	return l.Commit(ctx, slug, []sale.Command{create}) // which refuses it
}

// lock comes first in every transaction, so there is one order of locks. In
// SQLite the transaction has locked everything already.
func lock(ctx context.Context, tx *sqlx.Tx, slug string) (saleRow, error) {
	return readSale(ctx, tx, slug, ` /*! FOR UPDATE */`)
}

func run(ctx context.Context, tx *sqlx.Tx, s saleRow, commands []sale.Command) (Commit, error) {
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
		if err = l.attempt(ctx, work); !contended(err) {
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
