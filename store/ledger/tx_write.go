package ledger

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/sale"
)

// sharedRows collects rows from all sales in a transaction, so that one SQL statement can write rows for several sales.
type sharedRows struct {
	orders     map[string][]orderRow // the new order rows, keyed by table name
	references []referenceRow
	items      []itemRow
	pools      []poolRow
	entries    []entryRow
	counts     []countRow
	series     []string // the series that a sale has joined, which must have a row
}

// write stores the changes that the transaction's commands have made.
func (t *transaction) write(ctx context.Context) error {
	shared := sharedRows{orders: map[string][]orderRow{}}
	for _, b := range t.batches {
		if err := b.write(ctx, &shared); err != nil {
			return fmt.Errorf("writing sale %s: %w", b.set.Sale.Slug, err)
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
		func() error { return t.ledger.addCounts(ctx, t.tx, shared.counts) },
		func() error { return t.ledger.lockSeries(ctx, t.tx, shared.series) },
		func() error { return insert(ctx, t.tx, "journal", shared.entries) },
		func() error { return writeSales(ctx, t.tx, t.batches) },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("writing a transaction: %w", err)
		}
	}
	return nil
}

// The method "write" stores one sale's changes. It writes some rows directly. It appends the most common rows (such as
// new orders and journal entries) to the argument "shared", so that the caller can write them for all sales together.
func (b *saleBatch) write(ctx context.Context, shared *sharedRows) error {
	if len(b.set.Changes) == 0 {
		return nil
	}
	b.entries = b.splitIntoEntries(sale.Instant(b.sale.readAt))
	if err := b.writeOrders(ctx, b.linkOrders(b.entries), shared); err != nil {
		return err
	}
	shared.items = b.appendChangedItems(shared.items)
	shared.pools = b.appendChangedPools(shared.pools)
	shared.counts = appendCounts(shared.counts, b.sale.id, b.set.Counted)
	if b.set.Sale.Limits != b.sale.Limits {
		shared.series = append(shared.series, b.set.Sale.Series()...)
	}
	for _, e := range b.entries {
		e.DescribeSale(&b.set.Sale)
		shared.entries = append(shared.entries, b.sale.entryRow(e))
	}
	steps := []func(context.Context) error{b.writeRemoval, b.writeGroups, b.writeStockKeys, b.writeBlocked}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// splitIntoEntries splits the batch's changes into journal entries. It sets the sale's Head to the position of the last
// new entry.
func (b *saleBatch) splitIntoEntries(now time.Time) (entries []sale.Entry) {
	for changes := b.set.Changes; len(changes) > 0; {
		head := b.set.Sale.Head
		next := sale.Position{Seq: head.Seq + 1, Token: rand.Text()[:sale.TokenLength]}
		n := entryLength(changes)
		entries = append(entries, sale.Entry{Position: next, PreviousToken: head.Token, At: now, Changes: changes[:n]})
		changes = changes[n:]
		b.set.Sale.Head = next
	}
	return entries
}

// entryLength returns how many changes from the start of the list go into the next journal entry.
//
// To keep related changes in one entry, the list may be split only directly after a change to an order. Two examples:
//   - A new sale and its items stay in one entry, because none of these changes is a change to an order.
//   - Cancelling an order can produce two changes: first a stock reduction, then the change to the order. The list
//     cannot be split between these two changes.
func entryLength(changes []sale.Change) int {
	countOrder := func(c *sale.Change) int {
		if c.Kind.HasOrder() {
			return 1
		}
		return 0
	}
	// A journal entry has a limit on orders and a limit on bytes. First take as many changes as fit below both limits.
	// To keep related changes together, the list may be split only directly after a change to an order. So also take
	// everything up to and including the next such change. This may exceed the limit on bytes, but never the limit on
	// orders.
	n := batch.Fit(changes, sale.MaxEntryOrders-1, countOrder)
	n = batch.Fit(changes[:n], sale.MaxEntryBytes-1, (*sale.Change).Size)
	for ; n < len(changes); n++ {
		if changes[n].Kind.HasOrder() {
			return n + 1
		}
	}
	return len(changes)
}

// changedOrder identifies an order that the batch has changed. The embedded "location" contains the order's sequence
// number, and the number of the journal entry with the order's latest change.
type changedOrder struct {
	id sale.OrderID
	location
}

// linkOrders goes through the order changes in the given journal entries, and returns the changed orders. It gives each
// new order the next number within the sale (1, 2, 3 and so on). In each change, it also stores the number of the
// journal entry with the same order's previous change. So an order's history forms a linked list.
func (b *saleBatch) linkOrders(entries []sale.Entry) (changedOrders []changedOrder) {
	lastNumber := b.sale.Totals.Orders()
	indexes := make(map[sale.OrderID]int, len(b.set.Changes))
	for _, e := range entries {
		for i := range e.Changes {
			c := &e.Changes[i]
			if !c.Kind.HasOrder() {
				continue
			}
			index, seen := indexes[c.Order.ID]
			if !seen {
				index = len(changedOrders)
				indexes[c.Order.ID] = index
				order := changedOrder{id: c.Order.ID, location: b.orders[c.Order.ID].location}
				changedOrders = append(changedOrders, order)
			}
			changed := &changedOrders[index]
			if changed.N == 0 {
				lastNumber++
				changed.N = lastNumber
			}
			c.Previous = changed.Entry
			changed.Entry = e.Seq
		}
	}
	return changedOrders
}

// writeRemoval deletes the row of an item or a pool if the batch has removed that item or pool. The deletion leaves a
// gap in the column "place", so writeRemoval renumbers the rows after the gap.
func (b *saleBatch) writeRemoval(ctx context.Context) error {
	var table string
	var rank int
	switch c := &b.set.Changes[0]; c.Kind {
	case sale.ItemRemoved:
		table, rank = "items", b.items[c.Item.SKU].Rank
	case sale.PoolRemoved:
		table, rank = "pools", b.pools[c.Pool.Name].Rank
	default:
		return nil
	}
	remove := `DELETE FROM ` + table + ` WHERE sale_id = ? AND place = ?`
	if _, err := b.tx.ExecContext(ctx, remove, b.sale.id, rank); err != nil {
		return err
	}
	closeGap := `UPDATE ` + table + ` SET place = place - 1 WHERE sale_id = ? AND place > ?`
	_, err := b.tx.ExecContext(ctx, closeGap, b.sale.id, rank)
	return err
}

// stockKeyRow is a row of the stock_keys table. It remembers the idempotency key of one stock change.
type stockKeyRow struct {
	SaleID int64  `db:"sale_id"`
	Key    string `db:"stock_key"`
	SKU    string `db:"sku"`
	Pool   string `db:"pool"`
	Delta  int64  `db:"delta"`
}

func (b *saleBatch) writeStockKeys(ctx context.Context) error {
	var rows []stockKeyRow
	for _, key := range b.newStockKeys {
		if used, ok := b.set.StockKeys[key]; ok {
			row := stockKeyRow{SaleID: b.sale.id, Key: key, SKU: used.SKU, Pool: used.Pool, Delta: used.Delta}
			rows = append(rows, row)
		}
	}
	return insert(ctx, b.tx, "stock_keys", rows)
}
