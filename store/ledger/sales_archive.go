package ledger

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// An installation can have tens of thousands of closed sales, so no search may read every sale. A worker archives each
// sale after it has closed: the worker adds the sale to the indexes buyer_orders and sale_search. A search reads these
// indexes, and the few sales that are not archived. So placing an order never has to write to these indexes.

// buyerRow is a row of the table buyer_orders.
type buyerRow struct {
	SaleID    int64  `db:"sale_id"`
	N         int64  `db:"n"`
	BuyerHash int64  `db:"buyer_hash"`
	CreatedAt int64  `db:"created_ms"`
	ID        string `db:"id"`
}

// shortHash returns the value of the column buyer_hash. Two buyers can have the same value.
func shortHash(buyer string) int64 {
	hash := sale.HashBuyer(buyer)
	return int64(binary.BigEndian.Uint64(hash[:]))
}

// SalesToArchive returns up to 1,000 closed sales that are not archived, and whose events are all in the feed.
func (l *Reader) SalesToArchive(ctx context.Context) (slugs []string, err error) {
	const query = `SELECT /*! STRAIGHT_JOIN */ slug FROM sales s /*! FORCE INDEX (by_archived) */
		JOIN feed_cursors c ON c.sale_id = s.id WHERE archived = 0 AND closed = 1 AND c.seq = s.seq LIMIT 1000`
	if err := l.db.SelectContext(ctx, &slugs, query); err != nil {
		return nil, fmt.Errorf("listing the sales to archive: %w", err)
	}
	return slugs, nil
}

// Archive archives a closed sale. It is idempotent. If Archive is interrupted, the next call continues the work.
func (l *Ledger) Archive(ctx context.Context, slug string) error {
	return l.indexOrders(ctx, slug, func(tx *sqlx.Tx, s storedSale) error {
		if err := l.indexSale(ctx, tx, s); err != nil {
			return err
		}
		const mark = `UPDATE sales SET archived = 1 WHERE id = ? AND seq = (SELECT seq FROM feed_cursors
			WHERE sale_id = ?)`
		_, err := tx.ExecContext(ctx, mark, s.id, s.id)
		return err
	})
}

// IndexOrders makes sure that all orders of a closed sale are in the index by buyer. Call it before erasing buyers,
// because an erased order no longer says who its buyer was. A second erasure of the buyer must find that order again,
// since an operator may have added a note to the order.
func (l *Ledger) IndexOrders(ctx context.Context, slug string) error {
	return l.indexOrders(ctx, slug, func(*sqlx.Tx, storedSale) error { return nil })
}

// indexOrders adds the sale's missing orders to the index, in small transactions. The last transaction also runs the
// function "finish".
func (l *Ledger) indexOrders(ctx context.Context, slug string, finish func(*sqlx.Tx, storedSale) error) error {
	const pageSize = 2000
	for done, finished := int64(0), false; !finished; done += pageSize {
		err := l.inTransaction(ctx, func(tx *sqlx.Tx) error {
			s, err := l.lockSale(ctx, tx, slug)
			if err != nil {
				return err
			}
			var indexed int64
			const progress = `SELECT COALESCE(MAX(n), 0) FROM buyer_orders WHERE sale_id = ?`
			if err := tx.GetContext(ctx, &indexed, progress, s.id); err != nil {
				return err
			}
			done = max(done, indexed)
			finished = done+pageSize >= s.Totals.Orders()
			if err := indexPage(ctx, tx, s, done, done+pageSize); err != nil || !finished {
				return err
			}
			return finish(tx, s)
		})
		if err != nil {
			return fmt.Errorf("indexing the orders of %s: %w", slug, err)
		}
	}
	return nil
}

func indexPage(ctx context.Context, tx *sqlx.Tx, s storedSale, after, last int64) error {
	var rows []buyerRow
	for _, table := range s.lockedTables() {
		var orders []struct {
			N         int64
			ID, Buyer string
			CreatedAt time.Time `db:"created_at"`
		}
		query := `SELECT n, id, buyer, created_at FROM ` + table + ` /*! FORCE INDEX (PRIMARY) */
			WHERE sale_id = ? AND n > ? AND n <= ?`
		if err := tx.SelectContext(ctx, &orders, query, s.id, after, last); err != nil {
			return err
		}
		for _, o := range orders {
			row := buyerRow{
				SaleID:    s.id,
				N:         o.N,
				BuyerHash: shortHash(o.Buyer),
				CreatedAt: toMillis(o.CreatedAt),
				ID:        o.ID,
			}
			rows = append(rows, row)
		}
	}
	return insert(ctx, tx, "buyer_orders", rows)
}

// indexSale indexes the sale's names, its metadata and the buyers whom it has blocked. These values cannot change in a
// closed sale, so they are indexed only once.
func (l *Ledger) indexSale(ctx context.Context, tx *sqlx.Tx, s storedSale) error {
	var indexed bool
	err := tx.GetContext(ctx, &indexed, `SELECT EXISTS (SELECT 1 FROM sale_search WHERE sale_id = ?)`, s.id)
	if indexed || err != nil {
		return err
	}
	var checksums string
	for _, entry := range s.Metadata.Entries() {
		checksums += entryChecksum(entry)
	}
	const add = `INSERT INTO sale_search (sale_id, names, metadata) VALUES (?, ?, ?)`
	if _, err := tx.ExecContext(ctx, add, s.id, s.SearchText(), checksums); err != nil {
		return err
	}

	// The journal names a blocked buyer even if that buyer has no order, so an erasure must be able to find the sale.
	const blocks = `admin = 1 AND seq < ? AND INSTR(body, ?) > 0 ORDER BY seq DESC LIMIT ?`
	for before, n := int64(math.MaxInt64), int64(0); ; {
		entries, err := selectEntries(ctx, tx, s.Slug, blocks, before, []byte(sale.BuyerBlocked), maxEntriesPerRead)
		if err != nil || len(entries) == 0 {
			return err
		}
		var rows []buyerRow
		for _, e := range entries {
			before = e.Seq
			for i := range e.Changes {
				if c := &e.Changes[i]; c.Kind == sale.BuyerBlocked {
					n--
					rows = append(rows, buyerRow{SaleID: s.id, N: n, BuyerHash: shortHash(c.Buyer)})
				}
			}
		}
		if err := insert(ctx, tx, "buyer_orders", rows); err != nil {
			return err
		}
	}
}
