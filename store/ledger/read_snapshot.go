package ledger

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// Snapshot is a consistent, read-only view of one sale at one instant. A snapshot locks no rows, but an ALTER TABLE
// must wait until the snapshot ends.
type Snapshot struct {
	sale.Catalogue
	Rows int64 // the number of the sale's rows in all order tables

	tx     *sqlx.Tx
	stored storedSale
}

// Snapshot passes a consistent view of the sale to the callback "read". MySQL ends the snapshot if the callback sends
// no query for 30 s.
func (l *Reader) Snapshot(ctx context.Context, slug string, read func(*Snapshot) error) error {
	tx, err := l.beginSnapshot(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	s := &Snapshot{tx: tx}
	if s.stored, err = l.findSale(ctx, tx, slug); err != nil {
		return err
	}
	if s.Catalogue, err = readCatalogue(ctx, tx, s.stored); err != nil {
		return err
	}
	tables := distinct([]string{waitingTable, s.stored.table(sale.Confirmed), s.stored.table(sale.Failed)})
	for _, table := range tables {
		var rows int64
		query := `SELECT COUNT(*) FROM ` + table + ` WHERE sale_id = ?`
		if err := tx.GetContext(ctx, &rows, query, s.stored.id); err != nil {
			return fmt.Errorf("counting %s: %w", table, err)
		}
		s.Rows += rows
	}
	return read(s)
}

func (l *Reader) beginSnapshot(ctx context.Context) (*sqlx.Tx, error) {
	tx, err := l.reads.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return nil, fmt.Errorf("taking a snapshot: %w", err)
	}
	return tx, nil
}

// Entries returns the next few journal entries after entry number seq.
func (s *Snapshot) Entries(ctx context.Context, seq int64) ([]sale.Entry, error) {
	return entriesAfter(ctx, s.tx, s.Sale.Slug, seq, maxEntriesPerRead)
}

// Scan calls visit with each page of the sale's orders.
func (s *Snapshot) Scan(ctx context.Context, visit func(page []RecordedOrder) error) error {
	return scan(ctx, s.tx, s.stored, s.stored.tables(), visit)
}

// Groups returns the groups of the sale's waiting list. A group is all waiting orders that ask for the same SKUs and
// quantities.
func (s *Snapshot) Groups(ctx context.Context) (map[sale.Shape]sale.Group, error) {
	return selectGroups(ctx, s.tx, s.stored, ``)
}
