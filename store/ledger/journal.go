package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// entriesAtOnce bounds one read of the journal, to 16,000 orders.
const entriesAtOnce = 64

func selectEntries(ctx context.Context, q sqlx.QueryerContext, slug, rest string, args ...any) ([]sale.Entry, error) {
	entries, err := collect(ctx, q, func(rows *sqlx.Rows) (e sale.Entry, err error) {
		var body string
		if err := rows.Scan(&e.Seq, &e.Token, &e.Follows, &e.At, &body); err != nil {
			return e, err
		}
		e.At = e.At.UTC()
		e.Changes, err = codec.Changes(slug, body)
		return e, err
	}, `SELECT seq, token, follows, at, body FROM journal WHERE sale_id = `+saleID+` AND `+rest, append(row{slug}, args...)...)
	if err != nil {
		return nil, fmt.Errorf("reading the journal of %s: %w", slug, err)
	}
	return entries, nil
}

func entriesAfter(ctx context.Context, q sqlx.QueryerContext, slug string, seq int64, limit int) ([]sale.Entry, error) {
	return selectEntries(ctx, q, slug, `seq > ? AND seq <= ? ORDER BY seq`, seq, seq+int64(limit))
}

// Entries returns the next few entries after seq, and none at the journal's end.
func (l *Ledger) Entries(ctx context.Context, slug string, seq int64) ([]sale.Entry, error) {
	return entriesAfter(ctx, l.db, slug, seq, entriesAtOnce)
}

// Knows reports whether the position is in the sale's journal. Before it says
// no, it looks again under the sale's lock, when no commit can be under way.
func (l *Ledger) Knows(ctx context.Context, slug string, p sale.Position) (known bool, err error) {
	if known, err = knows(ctx, l.db, slug, p); known || err != nil {
		return known, err
	}
	err = l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		if _, err := lock(ctx, tx, slug); err != nil {
			return err
		}
		known, err = knows(ctx, tx, slug, p)
		return err
	})
	return known, err
}

func knows(ctx context.Context, q sqlx.QueryerContext, slug string, p sale.Position) (bool, error) {
	var token string
	err := sqlx.GetContext(ctx, q, &token, `SELECT token FROM journal WHERE sale_id = `+saleID+` AND seq = ?`, slug, p.Seq)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, fmt.Errorf("reading the journal of %s: %w", slug, err)
	}
	return token == p.Token, nil
}
