package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// Receipt is orders of one sale that a door has accepted. Writing one takes no lock and decides nothing.
type Receipt struct {
	Sale   string `db:"slug"`
	ID     string `db:"id"`
	Orders int    `db:"orders"`
	Body   []byte `db:"body"` // a task's payload
}

func (r *Receipt) size() int { return len(r.Body) }

// Read returns the receipt's orders.
func (r Receipt) Read() ([]sale.Order, error) {
	task, err := codec.ReadTask(r.Body)
	if err != nil {
		return nil, codec.Unreadable(fmt.Sprintf("receipt %s of %s", r.ID, r.Sale), err)
	}
	return task.Orders, nil
}

// WriteReceipts adds the receipts. After an error it is safe to write them again.
func (l *Ledger) WriteReceipts(ctx context.Context, receipts []Receipt) error {
	for chunk := range statements(receipts, maxRows) {
		var args arguments
		for _, r := range chunk {
			args = append(args, r.Sale, r.ID, r.Orders, r.Body)
		}
		query := `REPLACE INTO receipts (slug, id, orders, body, written_ms) VALUES ` +
			repeat(`(?, ?, ?, ?, `+l.nowMillis+`)`, ",", len(chunk))
		if _, err := l.receipts.ExecContext(ctx, query, args...); err != nil {
			return fmt.Errorf("writing receipts: %w", err)
		}
	}
	return nil
}

// SalesWithReceipts returns the slugs of the sales that have any of at least that age.
func (l *Ledger) SalesWithReceipts(ctx context.Context, age time.Duration) (slugs []string, err error) {
	query := `SELECT DISTINCT slug FROM receipts WHERE written_ms <= ` + l.nowMillis + ` - ?`
	if err := l.db.SelectContext(ctx, &slugs, query, age.Milliseconds()); err != nil {
		return nil, fmt.Errorf("listing sales with receipts: %w", err)
	}
	return slugs, nil
}

// ReceiptQuery selects a sale's first receipts.
type ReceiptQuery struct {
	Sale      string
	After     string // an id
	Age       time.Duration
	MaxOrders int // in all, unless the first receipt alone has more
}

// Receipts returns receipts in the order of their ids.
func (l *Ledger) Receipts(ctx context.Context, q ReceiptQuery) ([]Receipt, error) {
	where := ` FROM receipts WHERE slug = ? AND id > ?`
	args := arguments{q.Sale, q.After}
	if q.Age > 0 {
		where += ` AND written_ms <= ` + l.nowMillis + ` - ?`
		args = append(args, q.Age.Milliseconds())
	}
	// A receipt may hold one order or a thousand, so their sizes are read first.
	where += ` ORDER BY id LIMIT ?`
	var sizes []Receipt
	if err := l.db.SelectContext(ctx, &sizes, `SELECT id, orders`+where, append(args, q.MaxOrders)...); err != nil {
		return nil, fmt.Errorf("reading the receipts of %s: %w", q.Sale, err)
	}
	if len(sizes) == 0 {
		return nil, nil
	}
	var receipts []Receipt
	query := `SELECT ` + columnList[Receipt]() + where
	if err := l.db.SelectContext(ctx, &receipts, query, append(args, Fitting(sizes, q.MaxOrders))...); err != nil {
		return nil, fmt.Errorf("reading the receipts of %s: %w", q.Sale, err)
	}
	return receipts, nil
}

// Fitting returns how many of the first receipts have at most so many orders together. The first always fits.
func Fitting(receipts []Receipt, maxOrders int) int {
	orders := 0
	for i, r := range receipts {
		orders += r.Orders
		if orders > maxOrders && i > 0 {
			return i
		}
	}
	return len(receipts)
}

// DeleteReceipts deletes receipts by their sale and id.
func (l *Ledger) DeleteReceipts(ctx context.Context, receipts []Receipt) error {
	const maxSales = 500 // SQLite nests each OR, to a depth of at most 1,000
	for chunk := range slices.Chunk(receipts, maxSales) {
		ids := map[string][]string{}
		for _, r := range chunk {
			ids[r.Sale] = append(ids[r.Sale], r.ID)
		}
		var conditions []string
		var args arguments
		for slug := range ids {
			conditions = append(conditions, `(slug = ? AND id IN `+marks(len(ids[slug]))+`)`)
			args = append(args, withList(arguments{slug}, ids[slug])...)
		}
		query := `DELETE FROM receipts WHERE ` + strings.Join(conditions, ` OR `)
		if _, err := l.db.ExecContext(ctx, query, args...); err != nil {
			return fmt.Errorf("deleting receipts: %w", err)
		}
	}
	return nil
}

// Receipted returns the order with this id that a receipt has, if any does. It reads all of the sale's.
func (l *Ledger) Receipted(ctx context.Context, id sale.OrderID) (o sale.Order, found bool, err error) {
	var receipts []Receipt
	query := `SELECT ` + columnList[Receipt]() + ` FROM receipts WHERE slug = ? AND INSTR(body, ?) > 0 LIMIT 10`
	if err := l.reads.SelectContext(ctx, &receipts, query, id.Sale(), []byte(id)); err != nil {
		return o, false, fmt.Errorf("searching the receipts of %s: %w", id.Sale(), err)
	}
	for _, r := range receipts {
		orders, err := r.Read()
		if err != nil {
			return o, false, err
		}
		if i := slices.IndexFunc(orders, func(o sale.Order) bool { return o.ID == id }); i >= 0 {
			return orders[i], true, nil
		}
	}
	return o, false, nil
}
