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

// Receipt is a row of the receipts table. It contains orders of one sale that a door has accepted and a worker has not
// recorded yet. Writing a receipt does not lock the sale, and checks neither stock nor limits.
type Receipt struct {
	Sale   string `db:"slug"`
	ID     string `db:"id"`
	Orders int    `db:"orders"`
	Size   int    `db:"size"` // the length of Body in bytes
	Body   []byte `db:"body"`
}

// NewReceipt returns a receipt that contains the orders. All of the orders must belong to the same sale.
func NewReceipt(id string, orders []sale.Order) Receipt {
	body := codec.AppendReceipt(nil, orders)
	return Receipt{Sale: orders[0].ID.Sale(), ID: id, Orders: len(orders), Size: len(body), Body: body}
}

// Weight estimates the cost of recording orders. The arguments are the number of orders and their total size in bytes.
// Each order adds 1 to the weight. If the total size exceeds orders * [baseOrderSize], each extra KiB also adds 1.
//
// The total weight of a transaction is limited, so that a backlog of large orders does not keep the sale locked for
// long.
func Weight(orders, size int) int { return orders + max(0, size-orders*baseOrderSize)/1024 }

// baseOrderSize is the size in bytes up to which an order has a [Weight] of 1.
const baseOrderSize = 256

func (r *Receipt) size() int { return len(r.Body) }

// Read decodes the receipt's orders.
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

// WriteReceipts stores the receipts. It is idempotent, so the caller can retry after an error.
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

// ProbeWrite checks that the database accepts writes to the receipts table. It changes no rows.
func (l *Ledger) ProbeWrite(ctx context.Context) error {
	if _, err := l.receipts.ExecContext(ctx, `DELETE FROM receipts WHERE slug = ''`); err != nil {
		return fmt.Errorf("checking that the database accepts writes: %w", err)
	}
	return nil
}

// ReceiptName identifies one receipt. Some functions, such as [Ledger.RecordReceipts], process both the named receipt
// and the sale's older receipts, which have lower IDs.
type ReceiptName struct {
	Sale string `db:"slug"`
	ID   string `db:"id"`
}

// OverdueReceipts returns each sale's newest overdue receipt (the one with the highest ID). A receipt is overdue if it
// is at least as old as the argument "age". One receipt per sale is enough, because [Ledger.RecordReceipts] also
// records the sale's older receipts.
//
// If recording a receipt fails, the receipt is marked as stuck, and workers skip it. Stuck receipts are retried, in
// case an operator has fixed the cause. So when [timing.RetryStuckReceipt] has passed since the failure,
// OverdueReceipts removes the mark and treats the receipt as overdue.
func (l *Ledger) OverdueReceipts(ctx context.Context, age time.Duration) ([]ReceiptName, error) {
	var rows []struct {
		ReceiptName
		Stuck bool
	}
	isOlder, stuckAge := `ABS(`+l.nowMillis+` - written_ms) >= `, timing.RetryStuckReceipt.Milliseconds()
	query := `SELECT slug, MAX(id) AS id, MAX(problem <> '') AS stuck FROM receipts
		WHERE ` + isOlder + `CASE WHEN problem = '' THEN ? ELSE ? END GROUP BY slug`
	if err := l.db.SelectContext(ctx, &rows, query, age.Milliseconds(), stuckAge); err != nil {
		return nil, fmt.Errorf("looking for overdue receipts: %w", err)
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

// OldestReceipts returns up to 50 of the sale's oldest receipts, including receipts whose recording has failed.
func (l *Reader) OldestReceipts(ctx context.Context, slug string) (receipts []Receipt, err error) {
	query := `SELECT ` + columnList[Receipt]() + ` FROM receipts WHERE slug = ? ORDER BY id LIMIT 50`
	if err := l.reads.SelectContext(ctx, &receipts, query, slug); err != nil {
		return nil, fmt.Errorf("reading the receipts of %s: %w", slug, err)
	}
	return receipts, nil
}

// FindInReceipts searches the sale's receipts for the order with the given ID. No index covers this search, so MySQL
// scans all of the sale's receipts.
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
