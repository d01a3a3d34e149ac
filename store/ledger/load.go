package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// work is one transaction's book, with what was there before the decisions.
type work struct {
	tx   *sqlx.Tx
	book *sale.Book

	sale         storedSale
	orders       map[sale.OrderID]Recorded
	items        map[string]sale.Stocked
	pools        map[string]sale.StockedPool
	groups       map[sale.Shape]sale.Group
	newStockKeys []string
}

// load reads what a batch touches, in a number of queries that does not grow with the batch.
func load(ctx context.Context, tx *sqlx.Tx, s storedSale, needs sale.Needs) (*work, error) {
	w := &work{
		tx:     tx,
		book:   sale.NewBook(s.Sale),
		sale:   s,
		orders: map[sale.OrderID]Recorded{},
		items:  map[string]sale.Stocked{},
		pools:  map[string]sale.StockedPool{},
		groups: map[sale.Shape]sale.Group{},
	}
	w.book.Orders = make(map[sale.OrderID]sale.Order, len(needs.Orders))
	// The sale's limit is known from the start, and an item's once it is loaded.
	loadOrders := w.loadOrders
	saleHasLimit := needs.ChecksLimits(w.book)
	if saleHasLimit {
		loadOrders = w.loadBuyersOrders
	}
	if err := loadOrders(ctx, needs.Orders); err != nil {
		return nil, err
	}
	for _, id := range needs.Orders {
		if o, ok := w.book.Orders[id]; ok {
			needs.AddItemsOf(o)
		}
	}
	waiting, err := w.loadWaitingOf(ctx, needs.Buyers)
	if err != nil {
		return nil, err
	}
	for _, o := range waiting {
		needs.AddItemsOf(o.Order)
	}
	if err := w.loadItems(ctx, distinct(needs.SKUs)); err != nil {
		return nil, err
	}
	if needs.PooledItems {
		if err := w.addItems(ctx, `AND pools <> ''`, nil); err != nil {
			return nil, err
		}
	}
	if err := w.loadPools(ctx); err != nil {
		return nil, err
	}
	if !saleHasLimit && needs.ChecksLimits(w.book) {
		if err := w.loadBuyersOrders(ctx, needs.Orders); err != nil {
			return nil, err
		}
	}
	if err := w.loadLine(ctx, needs); err != nil {
		return nil, err
	}
	if needs.DrawKeys {
		if err := w.loadDrawKeys(ctx); err != nil {
			return nil, err
		}
	}
	if needs.Pulse {
		pulses, err := selectPulses(ctx, tx, []storedSale{s})
		if err != nil {
			return nil, err
		}
		w.book.Pulse = pulses[s.id]
	}
	return w, w.loadStockKeys(ctx, distinct(needs.StockKeys))
}

func (w *work) loadOrders(ctx context.Context, ids []sale.OrderID) error {
	found, err := ordersByID(ctx, w.tx, w.sale.lockedTables(), ids)
	w.addOrders(found)
	return err
}

// loadBuyersOrders reads every order of the buyers whose orders these are.
func (w *work) loadBuyersOrders(ctx context.Context, ids []sale.OrderID) error {
	prefixes := make([]string, len(ids))
	for i, id := range ids {
		prefixes[i] = id.BuyerPrefix()
	}
	found, err := ordersByPrefix(ctx, w.tx, w.sale.lockedTables(), prefixes, "")
	w.addOrders(found)
	return err
}

// addOrders puts a damaged order into the book too, since its columns say what it holds.
func (w *work) addOrders(found []Recorded) {
	for _, r := range found {
		w.orders[r.ID] = r
		w.book.Orders[r.ID] = r.Order
		if r.Damage != nil {
			w.book.Damaged[r.ID] = r.Damage
		}
	}
}

func (w *work) loadItems(ctx context.Context, skus []string) error {
	for chunk := range slices.Chunk(skus, sale.MaxItems) {
		if err := w.addItems(ctx, `AND sku IN `+marks(len(chunk)), chunk); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) addItems(ctx context.Context, condition string, skus []string) error {
	found, err := selectItems(ctx, w.tx, condition, withList(arguments{w.sale.id}, skus)...)
	for _, item := range found {
		w.items[item.SKU] = item
		w.book.Items[item.SKU] = &item
	}
	return err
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
		w.book.StockKeys[row.Key] = sale.StockChange{SKU: row.SKU, Pool: row.Pool, Delta: row.Delta}
	}
	for _, key := range keys {
		if _, used := w.book.StockKeys[key]; !used {
			w.newStockKeys = append(w.newStockKeys, key)
		}
	}
	return nil
}
