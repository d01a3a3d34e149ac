package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// loadDrawKeys reads the two random keys of the sale's draw. One key is the draw's secret. The other key is used to
// compute lots from buyer IDs. If the sale has never had a draw, loadDrawKeys generates and stores both keys.
func (b *saleBatch) loadDrawKeys(ctx context.Context) error {
	keys := &b.set.DrawKeys
	var secret, lotKey []byte
	const query = `SELECT secret, lot_key FROM draw_keys WHERE sale_id = ?`
	err := b.tx.QueryRowContext(ctx, query, b.sale.id).Scan(&secret, &lotKey)
	if errors.Is(err, sql.ErrNoRows) && b.sale.Draw.Commitment == "" {
		rand.Read(keys.Secret[:])
		rand.Read(keys.LotKey[:])
		const add = `INSERT INTO draw_keys (sale_id, secret, lot_key) VALUES (?, ?, ?)`
		_, err = b.tx.ExecContext(ctx, add, b.sale.id, keys.Secret[:], keys.LotKey[:])
		return err
	}
	if err != nil {
		return fmt.Errorf("reading the draw's keys: %w", err)
	}
	if commitment := b.sale.Draw.Commitment; commitment != "" && sale.HashOf(secret) != commitment {
		return codec.Unreadable("the draw secret of sale "+b.sale.Slug, codec.ErrMalformed)
	}
	copy(keys.Secret[:], secret)
	copy(keys.LotKey[:], lotKey)
	return nil
}

// DrawEntry is an order on the waiting list that takes part in the draw. An order takes part if the order was accepted
// before the time of the draw.
type DrawEntry struct {
	sale.Entrant
	ID     sale.OrderID
	Joined int64
}

// ScanDrawEntries calls the function "visit" for each order that takes part in the draw and is not ranked yet. If the
// draw's lot list (the buyers' anonymous numbers) is already final, orders that were recorded too late for that list
// are skipped. The orders and the returned sale come from one database snapshot.
func (l *Reader) ScanDrawEntries(ctx context.Context, slug string, visit func(DrawEntry)) (sale.Sale, error) {
	tx, err := l.beginSnapshot(ctx)
	if err != nil {
		return sale.Sale{}, err
	}
	defer tx.Rollback()
	s, err := l.findSale(ctx, tx, slug)
	if err != nil {
		return sale.Sale{}, err
	}
	last := s.Totals.Orders()
	if s.Draw.Sealed() {
		last = s.Draw.Recorded
	}
	const pageSize = 20_000
	for done := int64(0); done < last; done += pageSize {
		if err := scanDrawPage(ctx, tx, s, done, min(done+pageSize, last), visit); err != nil {
			return sale.Sale{}, fmt.Errorf("reading the draw entries of %s: %w", slug, err)
		}
	}
	return s.Sale, nil
}

func scanDrawPage(ctx context.Context, tx *sqlx.Tx, s storedSale, after, last int64, visit func(DrawEntry)) error {
	const query = `SELECT id, lot, chances, joined FROM waiting_orders /*! FORCE INDEX (PRIMARY) */
		WHERE sale_id = ? AND n > ? AND n <= ? AND created_at < ? AND place = ? AND lot <> ''`
	rows, err := tx.QueryContext(ctx, query, s.id, after, last, s.DrawAt, sale.NoPlace)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var e DrawEntry
		var id, lot string
		if err := rows.Scan(&id, &lot, &e.Chances, &e.Joined); err != nil {
			return err
		}
		e.ID = sale.OrderID(id)
		if e.Lot, err = sale.ParseLot(lot); err != nil {
			return codec.Unreadable("the row of order "+id, codec.ErrMalformed)
		}
		visit(e)
	}
	return rows.Err()
}

// listPartSize is the size in bytes of the parts in which a draw's lot list is stored, cached and sent.
const listPartSize = 256 << 10

// StoreDrawList stores the text of a draw's lot list. Call it just before running the draw with that list.
// StoreDrawList takes no lock and is idempotent.
func (l *Ledger) StoreDrawList(ctx context.Context, slug, hash string, text []byte) error {
	s, err := l.findSale(ctx, l.db, slug)
	if err != nil {
		return err
	}
	const partsAtOnce = maxBytes / listPartSize
	part := 0
	for chunk := range slices.Chunk(text, partsAtOnce*listPartSize) {
		var args arguments
		firstPart := part
		for body := range slices.Chunk(chunk, listPartSize) {
			args = append(args, s.id, hash, part, body)
			part++
		}
		query := `REPLACE INTO draw_lists (sale_id, hash, part, body) VALUES ` +
			repeat(placeholders(4), ",", part-firstPart)
		if _, err := l.db.ExecContext(ctx, query, args...); err != nil {
			return fmt.Errorf("storing the draw's list of lots for %s: %w", slug, err)
		}
	}
	return nil
}

// DeleteUnusedDrawLists keeps the final lot list of the sale's draw, and deletes the sale's other stored lists. The
// other lists are left over from unfinished attempts to run the draw.
func (l *Ledger) DeleteUnusedDrawLists(ctx context.Context, slug string) error {
	s, err := l.findSale(ctx, l.db, slug)
	if err != nil || !s.Draw.Sealed() {
		return err
	}
	_, err = l.db.ExecContext(ctx, `DELETE FROM draw_lists WHERE sale_id = ? AND hash <> ?`, s.id, s.Draw.ListHash)
	return err
}

// ListPart identifies one part of a draw's lot list. The parts are numbered from 0.
type ListPart struct {
	Sale, Hash string
	Part       int
}

// ListPart returns the text of one part of a draw's lot list. It returns "" for a part beyond the end of the list.
func (l *Reader) ListPart(ctx context.Context, p ListPart) (string, error) {
	var body string
	const query = `SELECT body FROM draw_lists WHERE sale_id = ` + saleID + ` AND hash = ? AND part = ?`
	err := l.reads.GetContext(ctx, &body, query, p.Sale, p.Hash, p.Part)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return "", fmt.Errorf("reading the draw's list of lots for %s: %w", p.Sale, err)
	}
	return body, nil
}

// ReadDrawResult reads and verifies a draw's lot list, which contains the buyers' anonymous numbers. It returns the
// list and the rank of each lot. The list must be final, but the orders do not need to have their ranks yet.
func (l *Reader) ReadDrawResult(ctx context.Context, s sale.Sale) (sale.DrawList, []int32, error) {
	text := make([]byte, 0, 36*s.Draw.Lots)
	for p := (ListPart{Sale: s.Slug, Hash: s.Draw.ListHash}); ; p.Part++ {
		body, err := l.ListPart(ctx, p)
		if err != nil {
			return nil, nil, err
		}
		if body == "" {
			break
		}
		text = append(text, body...)
	}
	list, seed, err := s.Draw.Verify(text)
	if err != nil {
		return nil, nil, codec.Unreadable("the draw of "+s.Slug, errors.Join(err, codec.ErrMalformed))
	}
	return list, list.Places(seed), nil
}
