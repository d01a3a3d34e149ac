package ledger

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// A transaction runs commands for one or more sales, after the sales' rows have been locked. For the most frequent
// reads and writes, one SQL statement covers all of these sales. So the number of statements usually does not grow with
// the number of commands or sales.
type transaction struct {
	ledger  *Reader
	tx      *sqlx.Tx
	batches []*saleBatch
	byID    map[int64]*saleBatch
	bySlug  map[string]*saleBatch
}

// saleBatch is one sale's part of a transaction. The field "set" is an in-memory copy of the sale's data, and commands
// change only this copy. The fields "sale", "orders", "items", "pools" and "groups" keep the original data. The batch
// compares the copy with the original data, and writes only the differences.
type saleBatch struct {
	tx       *sqlx.Tx
	commands []sale.Command
	needs    sale.Needs
	set      *sale.WorkingSet

	sale         storedSale
	orders       map[sale.OrderID]RecordedOrder
	items        map[string]sale.StockedItem
	pools        map[string]sale.StockedPool
	groups       map[sale.Shape]sale.Group
	hasUsage     bool // true after loadUsage has read all orders of the batch's buyers
	newStockKeys []string

	entries []sale.Entry // the entries that the batch has added to the journal
}

func (l *Reader) newTransaction(tx *sqlx.Tx) *transaction {
	return &transaction{ledger: l, tx: tx, byID: map[int64]*saleBatch{}, bySlug: map[string]*saleBatch{}}
}

// The method "add" adds one sale's commands to the transaction. The transaction must already have the sale's lock.
func (t *transaction) add(s storedSale, commands []sale.Command) *saleBatch {
	b := &saleBatch{
		tx:       t.tx,
		commands: commands,
		needs:    sale.NeedsOf(commands),
		set:      sale.NewWorkingSet(s.Sale),
		sale:     s,
		orders:   map[sale.OrderID]RecordedOrder{},
		items:    map[string]sale.StockedItem{},
		pools:    map[string]sale.StockedPool{},
		groups:   map[sale.Shape]sale.Group{},
	}
	b.set.Orders = make(map[sale.OrderID]sale.Order, len(b.needs.Orders))
	t.batches = append(t.batches, b)
	t.byID[s.id] = b
	t.bySlug[s.Slug] = b
	return b
}

// load reads the data that the transaction's commands need.
func (t *transaction) load(ctx context.Context) error {
	// loadUsage runs twice. The first call covers the sales that have a limit per buyer. The second call covers limits
	// on single items, which are known only after loadItems.
	for _, step := range []func(context.Context) error{
		t.loadUsage, t.loadNamedOrders, t.loadWaitingOrders, t.loadItems, t.loadPools, t.loadUsage, t.loadCounters,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	for _, b := range t.batches {
		if err := b.loadRemaining(ctx); err != nil {
			return err
		}
	}
	return nil
}

// loadUsage reads all existing orders of the buyers who appear in the transaction's commands. These orders are needed
// to check the purchase limits per buyer. loadUsage skips a sale if none of that sale's commands needs such a check.
func (t *transaction) loadUsage(ctx context.Context) error {
	prefixes := map[string][]string{} // keyed by table name
	for _, b := range t.batches {
		if b.hasUsage || !b.needs.ChecksLimits(b.set) {
			continue
		}
		b.hasUsage = true
		for _, table := range b.sale.lockedTables() {
			for _, id := range b.needs.Orders {
				prefixes[table] = append(prefixes[table], id.BuyerPrefix())
			}
		}
	}
	for table := range prefixes {
		if err := t.addOrders(ordersByPrefix(ctx, t.tx, []string{table}, prefixes[table], "")); err != nil {
			return err
		}
	}
	return nil
}

// loadNamedOrders reads the orders whose IDs appear in the commands. A sale is skipped if loadUsage has already read
// those orders.
func (t *transaction) loadNamedOrders(ctx context.Context) error {
	ids := map[string][]sale.OrderID{} // keyed by table name
	for _, b := range t.batches {
		if b.hasUsage {
			continue
		}
		for _, table := range b.sale.lockedTables() {
			ids[table] = append(ids[table], b.needs.Orders...)
		}
	}
	for table := range ids {
		if err := t.addOrders(ordersByID(ctx, t.tx, []string{table}, ids[table])); err != nil {
			return err
		}
	}
	for _, b := range t.batches {
		for _, id := range b.needs.Orders {
			if o, ok := b.set.Orders[id]; ok {
				b.needs.AddItemsOf(o)
			}
		}
	}
	return nil
}

// loadWaitingOrders reads the waiting orders of the buyers that the commands refer to.
func (t *transaction) loadWaitingOrders(ctx context.Context) error {
	for _, b := range t.batches {
		if b.sale.Totals.Waiting == 0 {
			continue
		}
		found, err := ordersByPrefix(ctx, t.tx, []string{waitingTable}, prefixesOf(b.sale.Slug, b.needs.Buyers), "")
		if err != nil {
			return err
		}
		for _, r := range found {
			b.addOrder(r)
			b.needs.AddItemsOf(r.Order)
		}
	}
	return nil
}

func (t *transaction) addOrders(found []RecordedOrder, err error) error {
	for _, r := range found {
		t.bySlug[r.ID.Sale()].addOrder(r)
	}
	return err
}

// addOrder adds a loaded order to b.set, the in-memory data for the commands. The order is added even if its column
// "details" cannot be decoded. The other columns still show which units the order holds.
func (b *saleBatch) addOrder(r RecordedOrder) {
	b.orders[r.ID] = r
	b.set.Orders[r.ID] = r.Order
	if r.Damage != nil {
		b.set.Damaged[r.ID] = r.Damage
	}
}

// loadRemaining reads data that is needed only by some commands. For example, none of this data is needed to record new
// orders in a sale that has no waiting list.
func (b *saleBatch) loadRemaining(ctx context.Context) (err error) {
	if b.needs.PooledItems {
		if err := b.loadItemsWhere(ctx, `pools <> ''`); err != nil {
			return err
		}
	}
	if err := b.loadWaitlist(ctx, b.needs); err != nil {
		return err
	}
	if b.needs.DrawKeys {
		if err := b.loadDrawKeys(ctx); err != nil {
			return err
		}
	}
	if b.needs.Heartbeat {
		heartbeats, err := selectHeartbeats(ctx, b.tx, []storedSale{b.sale})
		if err != nil {
			return err
		}
		b.set.Heartbeat = heartbeats[b.sale.id]
	}
	if b.needs.FirstDeadline {
		if b.set.FirstDeadline, err = firstDeadline(ctx, b.tx, b.sale); err != nil {
			return err
		}
	}
	return b.loadStockKeys(ctx, distinct(b.needs.StockKeys))
}

func (b *saleBatch) loadStockKeys(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	var rows []stockKeyRow
	query := `SELECT ` + columnList[stockKeyRow]() + ` FROM stock_keys WHERE sale_id = ? AND stock_key IN ` +
		placeholders(len(keys))
	if err := b.tx.SelectContext(ctx, &rows, query, withStrings(arguments{b.sale.id}, keys)...); err != nil {
		return fmt.Errorf("reading the idempotency keys of stock changes: %w", err)
	}
	for _, row := range rows {
		b.set.StockKeys[row.Key] = sale.StockChange{SKU: row.SKU, Pool: row.Pool, Delta: row.Delta}
	}
	for _, key := range keys {
		if _, used := b.set.StockKeys[key]; !used {
			b.newStockKeys = append(b.newStockKeys, key)
		}
	}
	return nil
}
