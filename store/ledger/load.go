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

	sale      saleRow
	orders    map[sale.OrderID]Recorded
	items     map[string]sale.Stocked
	stockKeys []string // those not used before
}

// load reads what a batch touches, in a number of queries that does not grow
// with the batch.
func load(ctx context.Context, tx *sqlx.Tx, s saleRow, needs sale.Needs) (*work, error) {
	w := &work{tx: tx, book: sale.NewBook(s.Sale), sale: s, orders: map[sale.OrderID]Recorded{}, items: map[string]sale.Stocked{}}
	// The sale's limit is known from the start, and an item's once it is loaded.
	byBuyer := needs.Usage(w.book)
	if err := w.loadOrders(ctx, needs.Orders, byBuyer); err != nil {
		return nil, err
	}
	for _, id := range needs.Orders {
		if o, ok := w.book.Orders[id]; ok {
			needs.SKUs = append(needs.SKUs, o.SKU)
		}
	}
	if err := w.loadItems(ctx, distinct(needs.SKUs)); err != nil {
		return nil, err
	}
	if !byBuyer && needs.Usage(w.book) {
		if err := w.loadOrders(ctx, needs.Orders, true); err != nil {
			return nil, err
		}
	}
	return w, w.loadStockKeys(ctx, distinct(needs.StockKeys))
}

// loadOrders reads the orders with these ids, or all those of their buyers.
func (w *work) loadOrders(ctx context.Context, ids []sale.OrderID, byBuyer bool) (err error) {
	var found []Recorded
	if byBuyer {
		prefixes := make([]string, len(ids))
		for i, id := range ids {
			prefixes[i] = id.BuyerPrefix()
		}
		found, err = ordersByPrefix(ctx, w.tx, w.sale.tables(), prefixes, "")
	} else {
		found, err = ordersByID(ctx, w.tx, w.sale.tables(), ids)
	}
	for _, r := range found {
		w.orders[r.ID], w.book.Orders[r.ID] = r, r.Order
	}
	return err
}

func (w *work) loadItems(ctx context.Context, skus []string) error {
	for chunk := range slices.Chunk(skus, sale.MaxItems) {
		found, err := selectItems(ctx, w.tx, `AND sku IN `+marks(len(chunk)), values(row{w.sale.id}, chunk)...)
		if err != nil {
			return err
		}
		for _, item := range found {
			w.items[item.SKU], w.book.Items[item.SKU] = item, &item
		}
	}
	return nil
}

func (w *work) loadStockKeys(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	var used []struct {
		Key   string `db:"stock_key"`
		SKU   string `db:"sku"`
		Delta int64  `db:"delta"`
	}
	query := `SELECT stock_key, sku, delta FROM stock_keys WHERE sale_id = ? AND stock_key IN ` + marks(len(keys))
	if err := w.tx.SelectContext(ctx, &used, query, values(row{w.sale.id}, keys)...); err != nil {
		return fmt.Errorf("reading stock keys: %w", err)
	}
	for _, u := range used {
		w.book.StockKeys[u.Key] = sale.StockChange{SKU: u.SKU, Delta: u.Delta}
	}
	w.stockKeys = slices.DeleteFunc(keys, func(key string) bool { return w.book.StockKeys[key].SKU != "" })
	return nil
}
