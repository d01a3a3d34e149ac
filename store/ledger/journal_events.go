package ledger

import (
	"context"
	"fmt"

	"doorbuster/sale"
)

var errCursorGone = &sale.Error{
	Code:   sale.CursorGone,
	Detail: "the database was restored to before this cursor; read the events again from the start",
}

// Events returns up to limit events after the cursor, and the cursor to go on from. No events means that
// there are no more for now.
func (l *Reader) Events(
	ctx context.Context, slug string, after sale.Cursor, limit int,
) ([]sale.Event, sale.Cursor, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, after, err
	}
	known, err := hasEntry(ctx, l.reads, slug, after.Position)
	if err != nil {
		return nil, after, err
	}
	if !known {
		return nil, after, errCursorGone
	}

	page := eventPage{cursor: after, limit: limit}
	// An entry may hold one change or hundreds, so the reads start small and grow.
	for size := 2; !page.full(); size = min(2*size, maxEntriesPerRead) {
		entries, err := entriesAfter(ctx, l.reads, slug, page.finishedSeq(), size)
		if err != nil && len(page.events) == 0 {
			return nil, after, err
		}
		if len(entries) == 0 {
			break // after an error, the next call meets it again
		}
		if err := page.add(entries); err != nil {
			return nil, after, err
		}
		if !page.full() && entries[len(entries)-1].HasNoEvents() {
			if page.cursor.Position, err = l.skipEntriesWithoutEvents(ctx, s, page.cursor.Position); err != nil {
				return nil, after, err
			}
		}
	}
	if err := l.addKeptMetadata(ctx, s, page.events); err != nil {
		return nil, after, err
	}
	return page.events, page.cursor, nil
}

// skipEntriesWithoutEvents returns the last of the entries without events that follow one. A draw writes thousands, and none
// of them need be read.
func (l *Reader) skipEntriesWithoutEvents(ctx context.Context, s storedSale, from sale.Position) (end sale.Position, err error) {
	if from.Seq >= s.Head.Seq {
		return from, nil
	}
	const query = `SELECT seq, token FROM journal WHERE sale_id = ? AND seq = COALESCE((
		SELECT seq - 1 FROM journal /*! FORCE INDEX (PRIMARY) */ WHERE sale_id = ? AND seq > ? AND silent = 0
		ORDER BY seq LIMIT 1), ?)`
	row := l.reads.QueryRowContext(ctx, query, s.id, s.id, from.Seq, s.Head.Seq)
	if err := row.Scan(&end.Seq, &end.Token); err != nil {
		return from, fmt.Errorf("reading the journal of %s: %w", s.Slug, err)
	}
	return end, nil
}

// eventPage is events that are being gathered, and the place in the journal after them.
type eventPage struct {
	events []sale.Event
	cursor sale.Cursor
	limit  int
	bytes  int
}

func (p *eventPage) full() bool {
	const maxBytes = 1 << 20 // each event repeats its order's lines and payments
	return len(p.events) == p.limit || p.bytes > maxBytes
}

// finishedSeq returns the last entry that has nothing after the cursor.
func (p *eventPage) finishedSeq() int64 {
	if p.cursor.Remaining > 0 {
		return p.cursor.Seq - 1
	}
	return p.cursor.Seq
}

// add takes events from the entries until the page is full.
func (p *eventPage) add(entries []sale.Entry) error {
	for _, e := range entries {
		if e.Seq > p.cursor.Seq {
			p.cursor = sale.Cursor{Position: e.Position, Remaining: len(e.Changes)}
		}
		if p.cursor.Remaining > len(e.Changes) {
			return sale.ErrBadCursor
		}
		for _, c := range e.Changes[len(e.Changes)-p.cursor.Remaining:] {
			p.cursor.Remaining--
			if c.Kind.IsEvent() {
				p.bytes += c.Order.Size()
				p.events = append(p.events, sale.Event{Change: c, At: e.At, After: p.cursor})
			}
			if p.full() {
				return nil
			}
		}
	}
	return nil
}
