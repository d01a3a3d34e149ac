package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/internal/timing"
	"doorbuster/sale"
)

// Receipt is orders of one sale that a door has accepted. Writing one takes no lock and decides nothing.
type Receipt struct {
	Sale   string `db:"slug"`
	ID     string `db:"id"`
	Orders int    `db:"orders"`
	Size   int    `db:"size"` // of its body
	Body   []byte `db:"body"`
}

// NewReceipt returns the receipt for orders of one sale.
func NewReceipt(id string, orders []sale.Order) Receipt {
	body := codec.AppendReceipt(nil, orders)
	return Receipt{Sale: orders[0].ID.Sale(), ID: id, Orders: len(orders), Size: len(body), Body: body}
}

// Weight returns as how many commands recording some orders counts. Large orders count once more for each KiB, so that
// a backlog of them does not hold the sale's lock for long.
func Weight(orders, size int) int { return orders + max(0, size-orders*baseOrderSize)/1024 }

// baseOrderSize is the size in bytes up to which an order counts as one command.
const baseOrderSize = 256

func (r *Receipt) size() int { return len(r.Body) }

// Read returns the receipt's orders.
func (r Receipt) Read() ([]sale.Order, error) {
	orders, err := codec.ReadReceipt(r.Body)
	if err == nil && slices.ContainsFunc(orders, func(o sale.Order) bool { return o.ID.Sale() != r.Sale }) {
		err = codec.ErrMalformed
	}
	if err != nil {
		return nil, codec.Unreadable(fmt.Sprintf("receipt %s of %s", r.ID, r.Sale), err)
	}
	return orders, nil
}

// WriteReceipts adds the receipts. After an error it is safe to write them again.
func (l *Ledger) WriteReceipts(ctx context.Context, receipts []Receipt) error {
	for chunk := range splitRows(receipts, maxRows) {
		var args arguments
		for _, r := range chunk {
			args = append(args, r.Sale, r.ID, r.Orders, r.Size, r.Body)
		}
		query := `REPLACE INTO receipts (slug, id, orders, size, body, written_ms) VALUES ` +
			repeat(`(?, ?, ?, ?, ?, `+l.nowMillis+`)`, ",", len(chunk))
		if _, err := l.receipts.ExecContext(ctx, query, args...); err != nil {
			return fmt.Errorf("writing receipts: %w", err)
		}
	}
	return nil
}

// ReceiptName names one receipt. As the end of a range, it also stands for the sale's receipts before that one.
type ReceiptName struct {
	Sale string `db:"slug"`
	ID   string `db:"id"`
}

// OverdueReceipts returns, for each sale that has receipts of at least that age, the last of those receipts. First it
// gives the receipts that have been stuck for a while another chance, since an operator may have mended the cause.
func (l *Ledger) OverdueReceipts(ctx context.Context, age time.Duration) ([]ReceiptName, error) {
	var rows []struct {
		ReceiptName
		Stuck bool
	}
	isOlder, stuckAge := `ABS(`+l.nowMillis+` - written_ms) >= `, timing.RetryStuckReceipt.Milliseconds()
	query := `SELECT slug, MAX(id) AS id, MAX(problem <> '') AS stuck FROM receipts
		WHERE ` + isOlder + `CASE WHEN problem = '' THEN ? ELSE ? END GROUP BY slug`
	if err := l.db.SelectContext(ctx, &rows, query, age.Milliseconds(), stuckAge); err != nil {
		return nil, fmt.Errorf("looking for receipts that are left over: %w", err)
	}
	names := make([]ReceiptName, len(rows))
	for i, row := range rows {
		names[i] = row.ReceiptName
		if !row.Stuck {
			continue
		}
		retry := `UPDATE receipts SET problem = '' WHERE slug = ? AND problem <> '' AND ` + isOlder + `?`
		if _, err := l.db.ExecContext(ctx, retry, row.Sale, stuckAge); err != nil {
			return nil, fmt.Errorf("retrying the stuck receipts of %s: %w", row.Sale, err)
		}
	}
	return names, nil
}

// OldestReceipts returns a sale's first few receipts, stuck ones included.
func (l *Reader) OldestReceipts(ctx context.Context, slug string) (receipts []Receipt, err error) {
	query := `SELECT ` + columnList[Receipt]() + ` FROM receipts WHERE slug = ? ORDER BY id LIMIT 50`
	if err := l.reads.SelectContext(ctx, &receipts, query, slug); err != nil {
		return nil, fmt.Errorf("reading the receipts of %s: %w", slug, err)
	}
	return receipts, nil
}

// FindInReceipts returns the order with this id that a receipt has, if any does. It reads all of the sale's.
func (l *Reader) FindInReceipts(ctx context.Context, id sale.OrderID) (o sale.Order, found bool, err error) {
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
