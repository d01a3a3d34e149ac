package ledger

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/sale"
)

// sharedRows is the rows that all sales of a transaction write with the same statements.
type sharedRows struct {
	orders     map[string][]orderRow // new rows, by table
	references []referenceRow
	items      []itemRow
	pools      []poolRow
	entries    []entryRow
}

// write stores what the decisions have changed.
func (t *transaction) write(ctx context.Context) error {
	shared := sharedRows{orders: map[string][]orderRow{}}
	for _, w := range t.works {
		if err := w.write(ctx, &shared); err != nil {
			return fmt.Errorf("writing sale %s: %w", w.set.Sale.Slug, err)
		}
	}
	for table, rows := range shared.orders {
		if err := insert(ctx, t.tx, table, rows); err != nil {
			return fmt.Errorf("writing %s: %w", table, err)
		}
	}
	for _, step := range []func() error{
		func() error { return insert(ctx, t.tx, "payment_references", shared.references) },
		func() error { return replace(ctx, t.tx, "items", shared.items) },
		func() error { return replace(ctx, t.tx, "pools", shared.pools) },
		func() error { return insert(ctx, t.tx, "journal", shared.entries) },
		func() error { return writeSales(ctx, t.tx, t.works) },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("writing a transaction: %w", err)
		}
	}
	return nil
}

// write adds the sale's part to the shared rows, and writes the rest itself.
func (w *work) write(ctx context.Context, shared *sharedRows) error {
	if len(w.set.Changes) == 0 {
		return nil
	}
	w.entries = w.cutEntries(sale.Instant(w.sale.readAt))
	if err := w.writeOrders(ctx, w.linkOrders(w.entries), shared); err != nil {
		return err
	}
	shared.items = w.changedItems(shared.items)
	shared.pools = w.changedPools(shared.pools)
	for _, e := range w.entries {
		shared.entries = append(shared.entries, w.sale.entryRow(e))
	}
	steps := []func(context.Context) error{w.writeRemoval, w.writeGroups, w.writeStockKeys, w.writeBlocked}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// cutEntries cuts the changes into journal entries, and moves the sale's head to the last of them.
func (w *work) cutEntries(now time.Time) (entries []sale.Entry) {
	for changes := w.set.Changes; len(changes) > 0; {
		head := w.set.Sale.Head
		next := sale.Position{Seq: head.Seq + 1, Token: rand.Text()[:sale.TokenLength]}
		n := entryLength(changes)
		entries = append(entries, sale.Entry{Position: next, PreviousToken: head.Token, At: now, Changes: changes[:n]})
		changes = changes[n:]
		w.set.Sale.Head = next
	}
	return entries
}

// entryLength returns how many of the first changes one entry can hold. It is cut only after an order's, so a
// sale's definition stays whole, and a write-off stays with its order.
func entryLength(changes []sale.Change) int {
	countOrder := func(c *sale.Change) int {
		if c.Kind.OfOrder() {
			return 1
		}
		return 0
	}
	// Find the changes that stay below both limits. The entry ends with the next change of an order after those.
	n := batch.Fit(changes, sale.MaxEntryOrders-1, countOrder)
	n = batch.Fit(changes[:n], sale.MaxEntryBytes-1, (*sale.Change).Size)
	for ; n < len(changes); n++ {
		if changes[n].Kind.OfOrder() {
			return n + 1
		}
	}
	return len(changes)
}

// touch is an order that the batch has changed, and where it now stands.
type touch struct {
	id sale.OrderID
	location
}

// linkOrders numbers the new orders, and links each change of an order to the one before it.
func (w *work) linkOrders(entries []sale.Entry) (touched []touch) {
	lastNumber := w.sale.Totals.Orders()
	indexes := make(map[sale.OrderID]int, len(w.set.Changes))
	for _, e := range entries {
		for i := range e.Changes {
			c := &e.Changes[i]
			if !c.Kind.OfOrder() {
				continue
			}
			index, seen := indexes[c.Order.ID]
			if !seen {
				index = len(touched)
				indexes[c.Order.ID] = index
				touched = append(touched, touch{id: c.Order.ID, location: w.orders[c.Order.ID].location})
			}
			t := &touched[index]
			if t.N == 0 {
				lastNumber++
				t.N = lastNumber
			}
			c.Previous = t.Entry
			t.Entry = e.Seq
		}
	}
	return touched
}

// writeRemoval deletes an item or a pool that the batch has removed, and moves up those after it.
func (w *work) writeRemoval(ctx context.Context) error {
	var table string
	var rank int
	switch c := &w.set.Changes[0]; c.Kind {
	case sale.ItemRemoved:
		table, rank = "items", w.items[c.Item.SKU].Rank
	case sale.PoolRemoved:
		table, rank = "pools", w.pools[c.Pool.Name].Rank
	default:
		return nil
	}
	remove := `DELETE FROM ` + table + ` WHERE sale_id = ? AND place = ?`
	if _, err := w.tx.ExecContext(ctx, remove, w.sale.id, rank); err != nil {
		return err
	}
	closeGap := `UPDATE ` + table + ` SET place = place - 1 WHERE sale_id = ? AND place > ?`
	_, err := w.tx.ExecContext(ctx, closeGap, w.sale.id, rank)
	return err
}

// stockKeyRow is a row of stock_keys.
type stockKeyRow struct {
	SaleID int64  `db:"sale_id"`
	Key    string `db:"stock_key"`
	SKU    string `db:"sku"`
	Pool   string `db:"pool"`
	Delta  int64  `db:"delta"`
}

func (w *work) writeStockKeys(ctx context.Context) error {
	var rows []stockKeyRow
	for _, key := range w.newStockKeys {
		if used, ok := w.set.StockKeys[key]; ok {
			row := stockKeyRow{SaleID: w.sale.id, Key: key, SKU: used.SKU, Pool: used.Pool, Delta: used.Delta}
			rows = append(rows, row)
		}
	}
	return insert(ctx, w.tx, "stock_keys", rows)
}

func (w *work) writeBlocked(ctx context.Context) error {
	for i := range w.set.Changes {
		var query string
		switch w.set.Changes[i].Kind {
		case sale.BuyerBlocked:
			query = `REPLACE INTO blocked_buyers (sale_id, buyer) VALUES (?, ?)`
		case sale.BuyerUnblocked:
			query = `DELETE FROM blocked_buyers WHERE sale_id = ? AND buyer = ?`
		default:
			continue
		}
		if _, err := w.tx.ExecContext(ctx, query, w.sale.id, w.set.Changes[i].Buyer); err != nil {
			return err
		}
	}
	return nil
}
