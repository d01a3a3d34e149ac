package ledger

import (
	"context"
	"fmt"

	"doorbuster/sale"
)

var errCursorGone = &sale.Error{
	Code: sale.CursorGone,
	Detail: "the database was restored from a backup that is older than this cursor; " +
		"read the events again from the start",
}

// Events returns the events that follow the cursor "after", and the cursor for the next page. The argument "limit" is
// the maximum number of events. An empty result means that there are no newer events yet.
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
	// A journal entry may contain one change or hundreds, so we cannot know how many entries will fill the page. We
	// read only a few entries at first, and double the number with each read.
	for size := 2; !page.full(); size = min(2*size, maxEntriesPerRead) {
		entries, err := entriesAfter(ctx, l.reads, slug, page.finishedSeq(), size)
		if err != nil && len(page.events) == 0 {
			return nil, after, err
		}
		if len(entries) == 0 {
			// Either there are no more journal entries, or the read failed. In both cases we return the events that we
			// have. If the error persists, the next request for events reports it.
			break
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

// skipEntriesWithoutEvents skips the journal entries that directly follow "from" and contain no events. It returns the
// journal position of the last skipped entry. A draw writes thousands of entries without events, so this function skips
// them in SQL, without loading them.
func (l *Reader) skipEntriesWithoutEvents(
	ctx context.Context, s storedSale, from sale.Position,
) (end sale.Position, err error) {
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

// eventPage collects one page of events. The field "cursor" marks how far the journal has been read.
type eventPage struct {
	events []sale.Event
	cursor sale.Cursor
	limit  int
	bytes  int
}

func (p *eventPage) full() bool {
	const maxBytes = 1 << 20 // events can be large, because each contains all lines and payments of its order
	return len(p.events) == p.limit || p.bytes > maxBytes
}

// finishedSeq returns the number of the last journal entry that the cursor has passed completely.
func (p *eventPage) finishedSeq() int64 {
	if p.cursor.Remaining > 0 {
		return p.cursor.Seq - 1
	}
	return p.cursor.Seq
}

// The add method takes the events from the journal entries and appends the events to the page, until the page is full.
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
