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

// EventQuery selects a page of events.
type EventQuery struct {
	After sale.Cursor
	Types sale.EventTypes
	Limit int // the maximum number of events
}

// Events returns a sale's next events, and the cursor for the next page. An empty result means that there are no newer
// events of the wanted types yet.
func (l *Reader) Events(ctx context.Context, slug string, query EventQuery) ([]sale.Event, sale.Cursor, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, query.After, err
	}
	known, err := hasEntry(ctx, l.reads, slug, query.After.Position)
	if err != nil {
		return nil, query.After, err
	}
	if !known {
		return nil, query.After, errCursorGone
	}
	page := eventPage{EventQuery: query}
	if err := l.fillPage(ctx, s, &page); err != nil {
		return nil, query.After, err
	}
	if _, err := l.completeEvents(ctx, page.events, s); err != nil {
		return nil, query.After, err
	}
	return page.events, page.After, nil
}

func (l *Reader) fillPage(ctx context.Context, s storedSale, page *eventPage) error {
	// A journal entry may contain one change or hundreds, so we cannot know how many entries will fill the page. We
	// read only a few entries at first, and double the number with each read.
	for size := 2; !page.full(); size = min(2*size, maxEntriesPerRead) {
		entries, err := entriesAfter(ctx, l.reads, s.Slug, page.finishedSeq(), size)
		if err != nil && len(page.events) == 0 {
			return err
		}
		if len(entries) == 0 {
			// Either there are no more journal entries, or the read failed. In both cases we return the events that we
			// have. If the error persists, the next request for events reports it.
			return nil
		}
		for i := 0; i < len(entries) && !page.full(); i++ {
			if err := page.add(s.Slug, &entries[i], entries[i].Position); err != nil {
				return err
			}
		}
		if !page.full() && entries[len(entries)-1].EventTypes()&page.Types == 0 {
			if err := l.skipEntriesWithoutEvents(ctx, s, page); err != nil {
				return err
			}
		}
	}
	return nil
}

// skipEntriesWithoutEvents moves the page's cursor past the journal entries that contain no wanted events. A draw
// writes thousands of entries without events, so this function skips them in SQL, without loading them.
//
// An entry from before format version 3 does not list its types. Such an entry has no events if it is marked as silent
// and is not in the admin log.
func (l *Reader) skipEntriesWithoutEvents(ctx context.Context, s storedSale, page *eventPage) error {
	if page.After.Seq >= s.Head.Seq {
		return nil
	}
	const query = `SELECT seq, token FROM journal WHERE sale_id = ? AND seq = COALESCE((
		SELECT seq - 1 FROM journal /*! FORCE INDEX (PRIMARY) */
		WHERE sale_id = ? AND seq > ? AND kinds & ? <> 0 AND (silent = 0 OR admin = 1) ORDER BY seq LIMIT 1), ?)`
	row := l.reads.QueryRowContext(ctx, query, s.id, s.id, page.After.Seq, int64(page.Types), s.Head.Seq)
	if err := row.Scan(&page.After.Seq, &page.After.Token); err != nil {
		return fmt.Errorf("reading the journal of %s: %w", s.Slug, err)
	}
	return nil
}

// eventPage collects one page of events. The cursor in the field "After" moves forward while the page is filled. It
// points into a sale's journal, or into the feed of all sales.
type eventPage struct {
	EventQuery
	events []sale.Event
	bytes  int
}

func (p *eventPage) full() bool {
	const maxBytes = 1 << 20 // events can be large, because each contains all lines and payments of its order
	return len(p.events) == p.Limit || p.bytes > maxBytes
}

// finishedSeq returns the number of the last entry that the cursor has passed completely.
func (p *eventPage) finishedSeq() int64 {
	if p.After.Remaining > 0 {
		return p.After.Seq - 1
	}
	return p.After.Seq
}

// The add method appends the events of a journal entry to the page, until the page is full. The argument "at" is the
// entry's position in the journal or in the feed, whichever the page reads.
func (p *eventPage) add(slug string, e *sale.Entry, at sale.Position) error {
	unread := len(e.Changes)
	if at.Seq == p.After.Seq {
		unread = p.After.Remaining
	}
	if unread > len(e.Changes) {
		return sale.ErrBadCursor
	}
	p.After = sale.Cursor{Position: at}
	for i, kind := range e.Events() {
		after := sale.Cursor{Position: e.Position, Remaining: len(e.Changes) - i - 1}
		if after.Remaining >= unread || !p.Types.Has(kind) {
			continue
		}
		p.events = append(p.events, sale.Event{Change: e.Changes[i], Type: kind, Slug: slug, At: e.At, After: after})
		p.bytes += p.events[len(p.events)-1].Size()
		if p.full() {
			p.After.Remaining = after.Remaining
			break
		}
	}
	return nil
}

// completeEvents adds the data that the events' journal entries do not contain. The caller passes the sales that it has
// already read. After an error, the result "failed" is the event that could not be completed, if that is known.
func (l *Reader) completeEvents(
	ctx context.Context, events []sale.Event, known ...storedSale,
) (failed *sale.Event, err error) {
	for i := range events {
		e := &events[i]
		if e.Type.HasOrder() || e.Sale != nil {
			continue
		}
		// This entry is from before format version 3. The sale's current state is the best description that exists.
		if len(known) == 0 || known[0].Slug != e.Slug {
			s, err := l.findSale(ctx, l.reads, e.Slug)
			if err != nil {
				return e, err
			}
			known = []storedSale{s}
		}
		e.Sale = &sale.Sale{Settings: known[0].Settings, Closed: e.Type == sale.SaleClosed, Totals: known[0].Totals}
		if e.Settings != nil {
			e.Sale.Settings = *e.Settings
		}
	}
	tables := shopTables()
	if len(known) == 1 && known[0].Rehearsal {
		tables = known[0].tables()
	}
	return l.addKeptMetadata(ctx, tables, events)
}
