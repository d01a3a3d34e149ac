package sale_test

import (
	"maps"
	"slices"
	"time"

	"doorbuster/sale"
)

// world is all of one sale. Like the ledger, it gives a batch only what the
// batch says that it needs.
type world struct {
	now       time.Time
	sale      sale.Sale
	items     map[string]sale.Stocked
	orders    map[sale.OrderID]sale.Order
	stockKeys map[string]sale.StockChange
	journal   []sale.Change
}

func epoch() time.Time { return time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC) }

func newWorld(limit, window int64, items ...sale.Item) *world {
	w := &world{now: epoch(), items: map[string]sale.Stocked{}, orders: map[sale.OrderID]sale.Order{}, stockKeys: map[string]sale.StockChange{}}
	w.do(sale.Create{Items: items, Settings: sale.Settings{
		Slug: "kicks", Currency: "EUR", StartsAt: epoch(), EndsAt: epoch().Add(time.Hour),
		LimitPerBuyer: limit, PaymentWindow: window, PaymentGrace: 30,
	}})
	return w
}

func (w *world) clone() *world {
	c := *w
	c.items, c.orders, c.stockKeys, c.journal = maps.Clone(w.items), maps.Clone(w.orders), maps.Clone(w.stockKeys), slices.Clone(w.journal)
	return &c
}

func (w *world) do(commands ...sale.Command) []sale.Result {
	book, needs := sale.NewBook(w.sale), sale.NeedsOf(commands)
	for _, id := range needs.Orders {
		if o, ok := w.orders[id]; ok {
			book.Orders[id], needs.SKUs = o, append(needs.SKUs, o.SKU)
		}
	}
	for _, sku := range needs.SKUs {
		if item, ok := w.items[sku]; ok {
			book.Items[sku] = &item
		}
	}
	for id, o := range w.orders {
		if needs.Usage(book) && slices.ContainsFunc(needs.Orders, func(named sale.OrderID) bool { return named.BuyerPrefix() == id.BuyerPrefix() }) {
			book.Orders[id] = o
		}
	}
	for _, key := range needs.StockKeys {
		if used, ok := w.stockKeys[key]; ok {
			book.StockKeys[key] = used
		}
	}

	results := book.Decide(w.now, commands)
	w.sale, w.journal = book.Sale, append(w.journal, book.Changes...)
	maps.Copy(w.orders, book.Orders)
	maps.Copy(w.stockKeys, book.StockKeys)
	for sku, item := range book.Items {
		w.items[sku] = *item
	}
	return results
}

func reservation(buyer, key, sku string, quantity int64) sale.Order {
	return sale.Order{
		ID: sale.NewOrderID("kicks", buyer, key), Buyer: buyer, SKU: sku, Quantity: quantity, Price: 100, Currency: "EUR",
		Status: sale.Queued, Version: 1, CreatedAt: epoch(),
	}
}
