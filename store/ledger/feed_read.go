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

// Feed returns the next events of all sales, and the cursor for the next page. An empty result means that there are no
// newer events of the wanted types yet.
//
// If a journal entry is damaged, Feed leaves out that sale's events from there on. They are appended to the feed again
// when the entry can be read.
func (l *Ledger) Feed(ctx context.Context, query EventQuery) ([]sale.Event, sale.Cursor, error) {
	var token string
	err := l.reads.GetContext(ctx, &token, `SELECT token FROM feed WHERE n = ?`, query.After.Seq)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, query.After, fmt.Errorf("reading the feed: %w", err)
	}
	if token != query.After.Token {
		return nil, query.After, errCursorGone
	}
	// An erasure or a deletion that commits during the read can make an entry look damaged for a moment. So an entry
	// counts as damaged only if it fails twice.
	var suspect sale.Event
	for {
		page := eventPage{EventQuery: query}
		failed, err := l.fillFromFeed(ctx, &page)
		if err == nil {
			failed, err = l.completeEvents(ctx, page.events)
		}
		switch {
		case failed == nil:
			return page.events, page.After, err
		case failed.Slug != suspect.Slug || failed.After != suspect.After:
			suspect = *failed
			continue
		case !errors.Is(err, codec.ErrMalformed):
			return nil, query.After, err
		}
		l.log.Error("the feed of all sales holds back the events of a damaged sale", "sale", failed.Slug, "error", err)
		if err := l.holdBack(ctx, failed.Slug, failed.After.Seq); err != nil {
			return nil, query.After, err
		}
	}
}

// feedEntry is a row of the feed, joined with its journal entry.
type feedEntry struct {
	sizedEntry
	N         int64  `db:"n"`
	FeedToken string `db:"feed_token"`
	Slug      string `db:"slug"`
}

// fillFromFeed adds events to the page. If a journal entry cannot be read, the result "failed" names that entry.
func (l *Reader) fillFromFeed(ctx context.Context, page *eventPage) (failed *sale.Event, err error) {
	head, err := feedHead(ctx, l.reads)
	if err != nil {
		return nil, err
	}
	const query = `SELECT /*! STRAIGHT_JOIN */ f.n, f.token AS feed_token, s.slug, j.sale_id, j.seq, j.token,
			j.at, LENGTH(j.body) AS size, CASE WHEN LENGTH(j.body) <= ? THEN j.body END AS body
		FROM feed f /*! FORCE INDEX (PRIMARY) */ JOIN feed_cursors c ON c.sale_id = f.sale_id
		JOIN sales s ON s.id = f.sale_id JOIN journal j ON j.sale_id = f.sale_id AND j.seq = f.seq
		WHERE f.n > ? AND f.n <= ? AND f.kinds & ? <> 0 AND s.deleted = 0 AND (f.n > c.void_to OR f.seq < c.damaged_seq)
		ORDER BY f.n LIMIT ?`
	// An entry may contain one event or hundreds, so the first read asks for only a few entries.
	after := page.finishedSeq()
	for size := 4; ; size = min(4*size, maxRows) {
		last := min(head.Seq, after+4*feedBlockSize)
		var rows []feedEntry
		wanted := min(size, page.Limit-len(page.events))
		args := arguments{maxBytesPerRead / wanted, after, last, int64(page.Types), wanted}
		if err := l.reads.SelectContext(ctx, &rows, query, args...); err != nil {
			return nil, fmt.Errorf("reading the feed: %w", err)
		}
		for _, row := range rows {
			e, err := row.read(ctx, l.reads, row.Slug)
			if err != nil {
				return &sale.Event{Slug: row.Slug, After: sale.Cursor{Position: sale.Position{Seq: row.Seq}}}, err
			}
			if err := page.add(
				row.Slug,
				&e,
				sale.Position{Seq: row.N, Token: row.FeedToken},
			); err != nil ||
				page.full() {
				return nil, err
			}
			after = row.N
		}
		switch {
		case len(rows) == wanted:
		case last == head.Seq:
			page.After = sale.Cursor{Position: head}
			return nil, nil
		default:
			if after, err = l.skipFeedBlocks(ctx, last, head.Seq, page.Types); err != nil {
				return nil, err
			}
		}
	}
}

// skipFeedBlocks returns the number of a row between "after" and "head". No row between "after" and that row has an
// event of the given types.
func (l *Reader) skipFeedBlocks(ctx context.Context, after, head int64, types sale.EventTypes) (int64, error) {
	var blocks []int64
	const query = `SELECT block FROM feed_blocks WHERE block >= ? AND kinds & ? <> 0 ORDER BY block LIMIT 1`
	if err := l.reads.SelectContext(ctx, &blocks, query, after/feedBlockSize, int64(types)); err != nil {
		return 0, fmt.Errorf("reading the feed: %w", err)
	}
	if len(blocks) == 0 {
		return head, nil
	}
	return min(head, max(after, blocks[0]*feedBlockSize-1)), nil
}

// feedHead returns the position of the feed's last row, or the zero position if the feed is empty.
func feedHead(ctx context.Context, q sqlx.QueryerContext) (head sale.Position, err error) {
	err = sqlx.GetContext(ctx, q, &head, `SELECT n AS seq, token FROM feed ORDER BY n DESC LIMIT 1`)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return head, fmt.Errorf("reading the end of the feed: %w", err)
	}
	return head, nil
}

// holdBack makes all readers ignore the feed's current rows for a sale's journal entry number seq and later. Workers
// then try to append those entries again.
func (l *Ledger) holdBack(ctx context.Context, slug string, seq int64) error {
	var s struct {
		ID     int64
		Closed bool
	}
	err := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		if _, err := lockFeed(ctx, tx, l.forUpdate); err != nil {
			return err
		}
		head, err := feedHead(ctx, tx)
		if err != nil {
			return err
		}
		var earlier int64
		const query = `SELECT id, closed, damaged_seq FROM sales JOIN feed_cursors ON sale_id = id WHERE slug = ?`
		if err := tx.QueryRowContext(ctx, query, slug).Scan(&s.ID, &s.Closed, &earlier); err != nil {
			return err
		}
		if earlier > 0 {
			seq = min(seq, earlier)
		}
		const rewind = `UPDATE feed_cursors SET seq = ?, damaged_seq = ?, void_to = ? WHERE sale_id = ?`
		if _, err = tx.ExecContext(ctx, rewind, seq-1, seq, head.Seq, s.ID); err != nil || !s.Closed {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE sales SET archived = 0 WHERE id = ? AND deleted = 0`, s.ID)
		return err
	})
	if err != nil {
		return fmt.Errorf("holding back the events of %s: %w", slug, err)
	}
	return nil
}
