package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/batch"
	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// These constants limit the number of entries and the number of bytes in one read of the journal. A read always returns
// the first entry, even if that entry exceeds the byte limit.
const (
	maxEntriesPerRead = 64
	maxInlineBody     = 64 << 10
	maxBytesPerRead   = maxEntriesPerRead * maxInlineBody
)

// entryRow is a row of the journal table.
type entryRow struct {
	SaleID  int64     `db:"sale_id"`
	Seq     int64     `db:"seq"`
	Token   string    `db:"token"`
	Follows string    `db:"follows"`
	At      time.Time `db:"at"`
	Created int       `db:"created"`
	Admin   bool      `db:"admin"`
	Kinds   int64     `db:"kinds"`
	Body    []byte    `db:"body"`
}

func (r *entryRow) size() int { return len(r.Body) }

func (s storedSale) entryRow(e sale.Entry) entryRow {
	return entryRow{
		SaleID:  s.id,
		Seq:     e.Seq,
		Token:   e.Token,
		Follows: e.PreviousToken,
		At:      e.At,
		Created: e.Created(),
		Admin:   e.Administrative(),
		Kinds:   int64(e.EventTypes()),
		Body:    codec.AppendChanges(nil, e.Changes),
	}
}

// sizedEntry is a journal row together with the size of its body. If the body is large, Body is
// nil and must be read with a separate query.
type sizedEntry struct {
	entryRow
	Size int `db:"size"`
}

// selectEntries returns the sale's journal entries that match the SQL clause, up to a total of [maxBytesPerRead] bytes.
// If an entry cannot be decoded, selectEntries returns the earlier entries and an error.
func selectEntries(ctx context.Context, q sqlx.QueryerContext, slug, clause string, args ...any) ([]sale.Entry, error) {
	var rows []sizedEntry
	query := `SELECT sale_id, seq, token, follows, at, LENGTH(body) AS size,
		CASE WHEN LENGTH(body) <= ? THEN body END AS body FROM journal WHERE sale_id = ` + saleID + ` AND ` + clause
	if err := sqlx.SelectContext(ctx, q, &rows, query, append(arguments{maxInlineBody, slug}, args...)...); err != nil {
		return nil, fmt.Errorf("reading the journal of %s: %w", slug, err)
	}
	rows = rows[:batch.Fit(rows, maxBytesPerRead, func(row *sizedEntry) int { return row.Size })]
	entries := make([]sale.Entry, 0, len(rows))
	for _, row := range rows {
		e, err := row.read(ctx, q, slug)
		if err != nil {
			return entries, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// The method "read" decodes the entry. It first reads the entry's body, if the row does not contain it.
func (r sizedEntry) read(ctx context.Context, q sqlx.QueryerContext, slug string) (sale.Entry, error) {
	if r.Size > len(r.Body) {
		const large = `SELECT body FROM journal WHERE sale_id = ? AND seq = ?`
		if err := sqlx.GetContext(ctx, q, &r.Body, large, r.SaleID, r.Seq); err != nil {
			return sale.Entry{}, fmt.Errorf("reading the journal of %s: %w", slug, err)
		}
	}
	changes, err := codec.ReadChanges(slug, r.Body)
	if err != nil {
		return sale.Entry{}, codec.Unreadable(fmt.Sprintf("entry %d in the journal of %s", r.Seq, slug), err)
	}
	position := sale.Position{Seq: r.Seq, Token: r.Token}
	return sale.Entry{Position: position, PreviousToken: r.Follows, At: r.At.UTC(), Changes: changes}, nil
}

// entriesAfter returns the journal entries after entry number seq. The argument "limit" is the maximum number of
// entries. If an entry cannot be decoded, the result ends before that entry. The decoding error is returned only if the
// result would be empty.
func entriesAfter(ctx context.Context, q sqlx.QueryerContext, slug string, seq int64, limit int) ([]sale.Entry, error) {
	entries, err := selectEntries(ctx, q, slug, `seq > ? AND seq <= ? ORDER BY seq`, seq, seq+int64(limit))
	if len(entries) > 0 {
		return entries, nil
	}
	return nil, err
}

// Entries returns the next few journal entries after entry number seq. It returns no entries at the end of the journal.
func (l *Reader) Entries(ctx context.Context, slug string, seq int64) ([]sale.Entry, error) {
	return entriesAfter(ctx, l.db, slug, seq, maxEntriesPerRead)
}

// HasEntry reports whether the sale's journal contains the entry with the number p.Seq and the random ID p.Token. A
// missing entry may belong to a transaction that is still committing. So before it returns false, HasEntry waits for
// the sale's current transaction to end, and checks again.
func (l *Reader) HasEntry(ctx context.Context, slug string, p sale.Position) (bool, error) {
	found, err := hasEntry(ctx, l.db, slug, p)
	if found || err != nil {
		return found, err
	}
	if _, err := l.LockedHead(ctx, slug); err != nil {
		return false, err
	}
	return hasEntry(ctx, l.db, slug, p)
}

func hasEntry(ctx context.Context, q sqlx.QueryerContext, slug string, p sale.Position) (bool, error) {
	var token string
	const query = `SELECT token FROM journal WHERE sale_id = ` + saleID + ` AND seq = ?`
	err := sqlx.GetContext(ctx, q, &token, query, slug, p.Seq)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, fmt.Errorf("reading the journal of %s: %w", slug, err)
	}
	return token == p.Token, nil
}
