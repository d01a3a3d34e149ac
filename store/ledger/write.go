package ledger

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// write stores what the decisions changed, and returns the new entries.
func (w *work) write(ctx context.Context, now time.Time) ([]sale.Entry, error) {
	if len(w.book.Changes) == 0 {
		return nil, nil
	}
	entries, touched := w.number(now)
	for _, step := range []func() error{
		func() error { return w.writeOrders(ctx, touched) },
		func() error { return w.writeItems(ctx) },
		func() error { return w.writeStockKeys(ctx) },
		func() error { return w.writeBlocked(ctx) },
		func() error { return w.writeEntries(ctx, entries) },
		func() error { return w.writeSale(ctx) },
	} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("writing sale %s: %w", w.book.Sale.Slug, err)
		}
	}
	return entries, nil
}

// touch is an order that the batch has changed, and where it now stands.
type touch struct {
	id sale.OrderID
	place
}

// number cuts the changes into journal entries, numbers the new orders, and
// links each change of an order to the one before it.
func (w *work) number(now time.Time) (entries []sale.Entry, touched []touch) {
	head, changes, last := &w.book.Sale.Head, w.book.Changes, w.sale.Totals.Orders()
	index := make(map[sale.OrderID]int, len(changes))
	start, orders := 0, 0
	for i := range changes {
		if c := &changes[i]; c.Kind.OfOrder() {
			at, seen := index[c.Order.ID]
			if !seen {
				at, index[c.Order.ID] = len(touched), len(touched)
				touched = append(touched, touch{c.Order.ID, w.orders[c.Order.ID].place})
			}
			t := &touched[at]
			if t.N == 0 {
				last++
				t.N = last
			}
			c.Previous, t.Entry = t.Entry, head.Seq+1
			orders++
		}
		if orders == sale.MaxEntryOrders || i == len(changes)-1 {
			next := sale.Position{Seq: head.Seq + 1, Token: rand.Text()[:sale.TokenLength]}
			entries = append(entries, sale.Entry{Position: next, Follows: head.Token, At: now, Changes: changes[start : i+1]})
			*head, start, orders = next, i+1, 0
		}
	}
	return entries, touched
}

func (w *work) writeOrders(ctx context.Context, touched []touch) error {
	added, changed := map[string][]row{}, map[string][]row{}
	var extended, paid bool
	var references []row
	for _, t := range touched {
		o, table := w.book.Orders[t.id], w.sale.table(w.book.Orders[t.id].Status)
		state := row{t.N, string(o.Status), o.Version, t.Entry, nil, nil}
		if !o.PayBy.IsZero() {
			state[4] = o.PayBy
		}
		if len(o.Payments) > 0 {
			state[5] = string(codec.AppendPayments(nil, o.Payments))
		}
		before, existed := w.orders[t.id]
		if existed {
			changed[table] = append(changed[table], state)
			extended, paid = extended || !o.PayBy.Equal(before.PayBy), paid || !slices.Equal(o.Payments, before.Payments)
		} else {
			added[table] = append(added[table], append(row{
				w.sale.id, t.N, string(o.ID), o.Buyer, o.SKU, o.Quantity, o.Price, o.Currency, o.CreatedAt, string(o.Reason),
			}, state[1:]...))
		}
		for _, p := range o.Payments[len(before.Payments):] {
			references = append(references, row{w.sale.id, t.N, p.Reference})
		}
	}
	for table, rows := range added {
		if err := insert(ctx, w.tx, table, "sale_id, "+orderColumns, rows); err != nil {
			return err
		}
	}
	columns := []string{"status", "version", "entry", "", ""}
	if extended {
		columns[3] = "pay_by"
	}
	if paid {
		columns[4] = "payments"
	}
	for table, rows := range changed {
		if err := update(ctx, w.tx, table, w.sale.id, "n", columns, rows); err != nil {
			return err
		}
	}
	return insert(ctx, w.tx, "payment_references", "sale_id, n, reference", references)
}

func (w *work) writeItems(ctx context.Context) error {
	// Most items of a batch move by the same few units, so they share a statement.
	type move struct{ unpaid, confirmed int64 }
	var added, redefined []row
	moved := map[move][]string{}
	for sku, item := range w.book.Items {
		switch before, existed := w.items[sku]; {
		case !existed:
			added = append(added, append(row{w.sale.id}, itemValues(item)...))
		case before.Item != item.Item:
			redefined = append(redefined, itemValues(item))
		case before != *item:
			by := move{item.Unpaid - before.Unpaid, item.Confirmed - before.Confirmed}
			moved[by] = append(moved[by], sku)
		}
	}
	if err := insert(ctx, w.tx, "items", "sale_id, sku, "+itemColumns, added); err != nil {
		return err
	}
	var counted []row
	for by, skus := range moved {
		if len(skus) < 20 { // and the few others share one too
			for _, sku := range skus {
				counted = append(counted, row{sku, w.book.Items[sku].Unpaid, w.book.Items[sku].Confirmed})
			}
			continue
		}
		_, err := w.tx.ExecContext(ctx, `UPDATE items /*! FORCE INDEX (PRIMARY) */ SET unpaid = unpaid + ?, confirmed = confirmed + ?
			WHERE sale_id = ? AND sku IN `+marks(len(skus)), values(row{by.unpaid, by.confirmed, w.sale.id}, skus)...)
		if err != nil {
			return err
		}
	}
	if err := update(ctx, w.tx, "items", w.sale.id, "sku", strings.Split(itemColumns, ", "), redefined); err != nil {
		return err
	}
	return update(ctx, w.tx, "items", w.sale.id, "sku", []string{"unpaid", "confirmed"}, counted)
}

func (w *work) writeStockKeys(ctx context.Context) error {
	var rows []row
	for _, key := range w.stockKeys {
		if used, ok := w.book.StockKeys[key]; ok {
			rows = append(rows, row{w.sale.id, key, used.SKU, used.Delta})
		}
	}
	return insert(ctx, w.tx, "stock_keys", "sale_id, stock_key, sku, delta", rows)
}

func (w *work) writeBlocked(ctx context.Context) error {
	for i := range w.book.Changes {
		var query string
		switch w.book.Changes[i].Kind {
		case sale.BuyerBlocked:
			query = `REPLACE INTO blocked_buyers (sale_id, buyer) VALUES (?, ?)`
		case sale.BuyerUnblocked:
			query = `DELETE FROM blocked_buyers WHERE sale_id = ? AND buyer = ?`
		default:
			continue
		}
		if _, err := w.tx.ExecContext(ctx, query, w.sale.id, w.book.Changes[i].Buyer); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) writeEntries(ctx context.Context, entries []sale.Entry) error {
	rows := make([]row, len(entries))
	for i, e := range entries {
		admin := false
		for j := range e.Changes {
			admin = admin || e.Changes[j].Administrative()
		}
		body := codec.AppendChanges(make([]byte, 0, 160*len(e.Changes)), e.Changes)
		rows[i] = row{w.sale.id, e.Seq, e.Token, e.Follows, e.At, e.Created(), admin, body}
	}
	return insert(ctx, w.tx, "journal", "sale_id, seq, token, follows, at, created, admin, body", rows)
}

func (w *work) writeSale(ctx context.Context) error {
	s, t := w.book.Sale, w.book.Sale.Totals
	_, err := w.tx.ExecContext(ctx, `UPDATE sales SET settings = ?, closed = ?, delivered = 0, seq = ?, token = ?,
		items = ?, unpaid = ?, confirmed = ?, expired = ?, cancelled = ?, failed = ?,
		confirmed_minor = ?, takings_minor = ?, refund_due_minor = ?, refunded_minor = ? WHERE id = ?`,
		string(codec.AppendSettings(nil, s.Settings)), s.Closed, s.Head.Seq, s.Head.Token,
		s.Items, t.Unpaid, t.Confirmed, t.Expired, t.Cancelled, t.Failed,
		t.ConfirmedMinor.String(), t.TakingsMinor.String(), t.RefundDueMinor.String(), t.RefundedMinor.String(), w.sale.id)
	return err
}
