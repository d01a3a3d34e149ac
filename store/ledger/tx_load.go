package ledger

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// transaction is the work of one or more sales whose rows are locked. The sales share its usual statements, so the
// number of statements grows neither with the batches nor with the number of sales.
type transaction struct {
	tx     *sqlx.Tx
	works  []*work
	byID   map[int64]*work
	bySlug map[string]*work
}

// work is one sale's batch and book, with what was there before the decisions.
type work struct {
	tx       *sqlx.Tx
	commands []sale.Command
	needs    sale.Needs
	set      *sale.WorkingSet

	sale         storedSale
	orders       map[sale.OrderID]RecordedOrder
	items        map[string]sale.StockedItem
	pools        map[string]sale.StockedPool
	groups       map[sale.Shape]sale.Group
	hasUsage     bool // every order of the batch's buyers has been read
	newStockKeys []string

	entries []sale.Entry // that the batch has added to the journal
}

func newTransaction(tx *sqlx.Tx) *transaction {
	return &transaction{tx: tx, byID: map[int64]*work{}, bySlug: map[string]*work{}}
}

// add adds the batch of a sale that is locked.
func (t *transaction) add(s storedSale, commands []sale.Command) *work {
	w := &work{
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
	w.set.Orders = make(map[sale.OrderID]sale.Order, len(w.needs.Orders))
	t.works = append(t.works, w)
	t.byID[s.id] = w
	t.bySlug[s.Slug] = w
	return w
}

// load reads what the batches touch.
func (t *transaction) load(ctx context.Context) error {
	// A sale's limit is known from the start, but an item's limit is known only once the item has been read.
	for _, step := range []func(context.Context) error{
		t.loadUsage, t.loadNamedOrders, t.loadWaitingOrders, t.loadItems, t.loadPools, t.loadUsage,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	for _, w := range t.works {
		if err := w.loadRest(ctx); err != nil {
			return err
		}
	}
	return nil
}

// loadUsage reads every order of the batches' buyers, in those sales in which a limit will be checked.
func (t *transaction) loadUsage(ctx context.Context) error {
	prefixes := map[string][]string{} // by table
	for _, w := range t.works {
		if w.hasUsage || !w.needs.ChecksLimits(w.set) {
			continue
		}
		w.hasUsage = true
		for _, table := range w.sale.lockedTables() {
			for _, id := range w.needs.Orders {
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

// loadNamedOrders reads the orders that the commands name, unless they came with their buyers' other orders.
func (t *transaction) loadNamedOrders(ctx context.Context) error {
	ids := map[string][]sale.OrderID{} // by table
	for _, w := range t.works {
		if w.hasUsage {
			continue
		}
		for _, table := range w.sale.lockedTables() {
			ids[table] = append(ids[table], w.needs.Orders...)
		}
	}
	for table := range ids {
		if err := t.addOrders(ordersByID(ctx, t.tx, []string{table}, ids[table])); err != nil {
			return err
		}
	}
	for _, w := range t.works {
		for _, id := range w.needs.Orders {
			if o, ok := w.set.Orders[id]; ok {
				w.needs.AddItemsOf(o)
			}
		}
	}
	return nil
}

// loadWaitingOrders reads the waiting orders of the buyers that the commands name.
func (t *transaction) loadWaitingOrders(ctx context.Context) error {
	for _, w := range t.works {
		if w.sale.Totals.Waiting == 0 {
			continue
		}
		found, err := ordersByPrefix(ctx, t.tx, []string{waitingTable}, prefixesOf(w.sale.Slug, w.needs.Buyers), "")
		if err != nil {
			return err
		}
		for _, r := range found {
			w.addOrder(r)
			w.needs.AddItemsOf(r.Order)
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

// addOrder puts a damaged order into the book too, since its columns say what it holds.
func (w *work) addOrder(r RecordedOrder) {
	w.orders[r.ID] = r
	w.set.Orders[r.ID] = r.Order
	if r.Damage != nil {
		w.set.Damaged[r.ID] = r.Damage
	}
}

// loadRest reads what only some commands need. Recording orders in a sale with no waiting list needs none of it.
func (w *work) loadRest(ctx context.Context) (err error) {
	if w.needs.PooledItems {
		if err := w.loadItemsWhere(ctx, `pools <> ''`); err != nil {
			return err
		}
	}
	if err := w.loadWaitlist(ctx, w.needs); err != nil {
		return err
	}
	if w.needs.DrawKeys {
		if err := w.loadDrawKeys(ctx); err != nil {
			return err
		}
	}
	if w.needs.Heartbeat {
		pulses, err := selectHeartbeats(ctx, w.tx, []storedSale{w.sale})
		if err != nil {
			return err
		}
		w.set.Heartbeat = pulses[w.sale.id]
	}
	if w.needs.FirstDeadline {
		if w.set.FirstDeadline, err = firstDeadline(ctx, w.tx, w.sale); err != nil {
			return err
		}
	}
	return w.loadStockKeys(ctx, distinct(w.needs.StockKeys))
}

func (w *work) loadStockKeys(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	var rows []stockKeyRow
	query := `SELECT ` + columnList[stockKeyRow]() + ` FROM stock_keys WHERE sale_id = ? AND stock_key IN ` +
		marks(len(keys))
	if err := w.tx.SelectContext(ctx, &rows, query, withList(arguments{w.sale.id}, keys)...); err != nil {
		return fmt.Errorf("reading stock keys: %w", err)
	}
	for _, row := range rows {
		w.set.StockKeys[row.Key] = sale.StockChange{SKU: row.SKU, Pool: row.Pool, Delta: row.Delta}
	}
	for _, key := range keys {
		if _, used := w.set.StockKeys[key]; !used {
			w.newStockKeys = append(w.newStockKeys, key)
		}
	}
	return nil
}
