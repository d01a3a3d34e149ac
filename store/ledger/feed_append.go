package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// Sales commit independently of each other. If their transactions numbered the feed's rows, a row with a low number
// could commit late, and a reader would skip that row. So the feed is written separately, by one transaction at a time.
// That transaction appends the journal entries that have been committed since the previous transaction.

const (
	// maxFeedRows limits the journal entries that one transaction appends, and maxFeedSpan limits the entries of one
	// sale.
	maxFeedRows = 20_000
	maxFeedSpan = 1000
	// feedDecodeTime limits the time that one transaction spends on decoding journal entries.
	feedDecodeTime = 200 * time.Millisecond
)

type feedRow struct {
	N      int64  `db:"n"`
	Token  string `db:"token"`
	SaleID int64  `db:"sale_id"`
	Seq    int64  `db:"seq"`
	Kinds  int64  `db:"kinds"`
}

// feedBlockSize is the number of the feed's rows that one row of the table feed_blocks summarises.
const feedBlockSize = 1024

type feedBlockRow struct {
	Block int64 `db:"block"`
	Kinds int64 `db:"kinds"`
}

type feedCursorRow struct {
	SaleID int64 `db:"sale_id"`
	Seq    int64 `db:"seq"`
}

// feedSale is a sale with journal entries that are not in the feed yet.
type feedSale struct {
	feedCursorRow
	Slug    string
	Head    int64
	Damaged bool // true if a reader has found damage in the sale at any time
	// Decode is true if the sale's entries must be decoded, which is slow. That is necessary if they may be damaged, or
	// if they are from before format version 3, and so do not list their types of events.
	Decode   bool `db:"must_decode"`
	advanced bool
}

// lockFeed takes the right to change the feed. The result is false if the locking clause has skipped the lock.
func lockFeed(ctx context.Context, tx *sqlx.Tx, locking string) (locked bool, err error) {
	var rows []int
	err = tx.SelectContext(ctx, &rows, `SELECT only_row FROM feed_lock`+locking)
	return len(rows) > 0, err
}

// salesBehindFeed lists the sales that have entries to append. After an upgrade, all closed sales have such entries.
// They come last, so that they do not delay new events.
func salesBehindFeed(ctx context.Context, q sqlx.QueryerContext, limit int) (sales []*feedSale, err error) {
	const query = `SELECT s.id AS sale_id, s.slug, s.seq AS head, COALESCE(c.seq, 0) AS seq,
			COALESCE(c.damaged_seq, 0) > 0 AS damaged, s.closed AND c.seq IS NULL AS must_decode
		FROM sales s /*! FORCE INDEX (by_archived) */ LEFT JOIN feed_cursors c ON c.sale_id = s.id
		WHERE s.archived = 0 AND s.rehearsal = 0 AND s.seq > COALESCE(c.seq, 0) ORDER BY must_decode, s.id LIMIT ?`
	err = sqlx.SelectContext(ctx, q, &sales, query, limit)
	return sales, err
}

// AppendToFeed appends new journal entries to the feed of all sales. It does nothing while another worker is doing the
// same. The result is true if a second call would append more entries at once.
func (l *Ledger) AppendToFeed(ctx context.Context) (more bool, err error) {
	if sales, err := salesBehindFeed(ctx, l.db, 1); err != nil || len(sales) == 0 {
		return false, l.explainByVersion(ctx, l.db, err)
	}
	err = l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		if locked, err := lockFeed(ctx, tx, l.skipLocked); !locked {
			return err
		}
		if err := l.readAndCheckVersion(ctx, tx); err != nil {
			return err
		}
		sales, err := salesBehindFeed(ctx, tx, 5000)
		if err != nil {
			return err
		}
		rows, err := listedFeedRows(ctx, tx, sales)
		if err != nil {
			return err
		}
		decoded, err := l.decodedFeedRows(ctx, tx, sales)
		if err != nil {
			return err
		}
		more = slices.ContainsFunc(sales, func(s *feedSale) bool { return s.advanced }) &&
			slices.ContainsFunc(sales, func(s *feedSale) bool { return s.Seq < s.Head && !s.Damaged })
		return l.writeFeed(ctx, tx, append(rows, decoded...), sales)
	})
	if err != nil {
		return false, fmt.Errorf("appending to the feed: %w", err)
	}
	return more, nil
}

// listedFeedRows returns the feed's rows for the journal entries that list their types of events. It advances each
// sale's cursor.
func listedFeedRows(ctx context.Context, tx *sqlx.Tx, sales []*feedSale) (rows []feedRow, err error) {
	sales = slices.DeleteFunc(slices.Clone(sales), func(s *feedSale) bool { return s.Decode || s.Damaged })
	span := min(maxFeedSpan, maxFeedRows/max(1, len(sales)))
	for chunk := range slices.Chunk(sales, maxAlternatives) {
		var args arguments
		byID := map[int64]*feedSale{}
		for _, s := range chunk {
			args = append(args, s.SaleID, s.Seq, min(s.Head, s.Seq+int64(span)))
			byID[s.SaleID] = s
		}
		var entries []feedRow
		query := `SELECT sale_id, seq, kinds FROM journal /*! FORCE INDEX (PRIMARY) */ WHERE ` +
			repeat(`sale_id = ? AND seq > ? AND seq <= ?`, ` OR `, len(chunk)) + ` ORDER BY sale_id, seq`
		if err := tx.SelectContext(ctx, &entries, query, args...); err != nil {
			return nil, err
		}
		for _, e := range entries {
			s := byID[e.SaleID]
			if s.Decode = s.Decode || e.Kinds < 0; !s.Decode {
				s.Seq, s.advanced = e.Seq, true
				rows = append(rows, e)
			}
		}
	}
	return rows, nil
}

// decodedFeedRows returns the feed's rows for the next entries of the sales whose entries must be decoded. It advances
// each sale's cursor, but not past a damaged entry.
func (l *Ledger) decodedFeedRows(ctx context.Context, tx *sqlx.Tx, sales []*feedSale) (rows []feedRow, err error) {
	start := time.Now()
	for _, s := range sales {
		if !s.Decode && !s.Damaged || time.Since(start) > feedDecodeTime {
			continue
		}
		entries, err := entriesAfter(ctx, tx, s.Slug, s.Seq, maxEntriesPerRead)
		for i := 0; i < len(entries) && err == nil; i++ {
			if s.Damaged {
				err = l.checkEvents(ctx, s.Slug, &entries[i])
			}
			if err == nil {
				s.Seq, s.advanced = entries[i].Seq, true
				rows = append(rows, feedRow{SaleID: s.SaleID, Seq: s.Seq, Kinds: int64(entries[i].EventTypes())})
			}
		}
		if errors.Is(err, codec.ErrMalformed) {
			s.Damaged = true
			l.log.Error("the feed of all sales holds back the events of a damaged sale", "sale", s.Slug, "error", err)
		} else if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// checkEvents returns an error if a reader could not complete the entry's events, because other data is damaged.
func (l *Reader) checkEvents(ctx context.Context, slug string, e *sale.Entry) error {
	page := eventPage{EventQuery: EventQuery{Types: sale.AllEvents, Limit: math.MaxInt}}
	if err := page.add(slug, e, e.Position); err != nil {
		return err
	}
	_, err := l.completeEvents(ctx, page.events)
	return err
}

func (l *Ledger) writeFeed(ctx context.Context, tx *sqlx.Tx, rows []feedRow, sales []*feedSale) error {
	head, err := feedHead(ctx, tx)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row feedRow) bool { return row.Kinds == 0 })
	token := rand.Text()[:sale.TokenLength]
	var blocks []feedBlockRow
	for i := range rows {
		rows[i].N, rows[i].Token = head.Seq+int64(i)+1, token
		if i == 0 || rows[i].N%feedBlockSize == 0 {
			blocks = append(blocks, feedBlockRow{Block: rows[i].N / feedBlockSize})
		}
		blocks[len(blocks)-1].Kinds |= rows[i].Kinds
	}
	if err := writeRows(ctx, tx, `INSERT INTO feed_blocks`, blocks, l.orSet("kinds", "kinds | ")); err != nil {
		return err
	}
	if err := insert(ctx, tx, "feed", rows); err != nil {
		return err
	}

	var cursors []feedCursorRow
	for _, s := range sales {
		if s.advanced {
			cursors = append(cursors, s.feedCursorRow)
		}
	}
	return writeRows(ctx, tx, `INSERT INTO feed_cursors`, cursors, l.orSet("seq", ""))
}
