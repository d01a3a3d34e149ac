package sale_test

import (
	"cmp"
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
	items     map[string]sale.StockedItem
	pools     map[string]sale.StockedPool
	orders    map[sale.OrderID]sale.Order
	stockKeys map[string]sale.StockChange
	groups    map[sale.Shape]sale.Group
	blocked   map[string]bool
	journal   []sale.Change
}

func epoch() time.Time { return time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC) }

// newWorld creates a sale with that limit for each buyer, and that payment window in seconds.
func newWorld(limit, window int64, items ...sale.Item) *world {
	return newWorldWithPools(limit, window, nil, items...)
}

func newWorldWithPools(limit, window int64, pools []sale.Pool, items ...sale.Item) *world {
	w := &world{
		now:       epoch(),
		items:     map[string]sale.StockedItem{},
		pools:     map[string]sale.StockedPool{},
		orders:    map[sale.OrderID]sale.Order{},
		stockKeys: map[string]sale.StockChange{},
		groups:    map[sale.Shape]sale.Group{},
		blocked:   map[string]bool{},
	}
	settings := sale.Settings{
		Slug:          "kicks",
		Currency:      "EUR",
		StartsAt:      epoch(),
		EndsAt:        epoch().Add(time.Hour),
		LimitPerBuyer: limit,
		PaymentWindow: window,
		PaymentGrace:  30,
		MaxLines:      3,
	}
	w.do(sale.Create{Settings: settings, Pools: pools, Items: items})
	return w
}

func (w *world) clone() *world {
	c := *w
	c.items = maps.Clone(w.items)
	c.pools = maps.Clone(w.pools)
	c.orders = maps.Clone(w.orders)
	c.stockKeys = maps.Clone(w.stockKeys)
	c.groups = maps.Clone(w.groups)
	c.blocked = maps.Clone(w.blocked)
	c.journal = slices.Clone(w.journal)
	return &c
}

// do decides the commands as one batch, and keeps the outcome. The world has no gate, so the ledger decides alone.
func (w *world) do(commands ...sale.Command) []sale.Result {
	waived := slices.Clone(commands)
	for i, command := range commands {
		if _, serves := command.(sale.Serve); !serves {
			waived[i] = sale.WithEscrow{Command: command, Escrow: sale.Escrow{Waived: true}}
		}
	}
	return w.doAsGiven(waived...)
}

func (w *world) doAsGiven(commands ...sale.Command) []sale.Result {
	book := w.load(sale.NeedsOf(commands))
	results := book.Decide(w.now, commands)
	w.save(book)
	return results
}

// load returns a book with what a batch needs, and nothing else.
func (w *world) load(needs sale.Needs) *sale.WorkingSet {
	book := sale.NewWorkingSet(w.sale)
	for _, id := range needs.Orders {
		if o, ok := w.orders[id]; ok {
			book.Orders[id] = o
			needs.AddItemsOf(o)
		}
	}
	for id, o := range w.orders {
		if o.Status == sale.Waiting && slices.Contains(needs.Buyers, o.Buyer) {
			book.Orders[id] = o
			needs.AddItemsOf(o)
		}
	}
	for _, sku := range needs.SKUs {
		if item, ok := w.items[sku]; ok {
			book.Items[sku] = &item
		}
	}
	for name, pool := range w.pools {
		book.Pools[name] = &pool
	}
	if needs.ChecksLimits(book) {
		for id, o := range w.orders {
			sameBuyer := func(named sale.OrderID) bool { return named.BuyerPrefix() == id.BuyerPrefix() }
			if slices.ContainsFunc(needs.Orders, sameBuyer) {
				book.Orders[id] = o
			}
		}
	}
	w.loadLine(book, needs)
	if needs.Heartbeat {
		book.Heartbeat = sale.Heartbeat{At: w.now} // there is never an outage
	}
	for _, key := range needs.StockKeys {
		if used, ok := w.stockKeys[key]; ok {
			book.StockKeys[key] = used
		}
	}
	return book
}

func (w *world) loadLine(book *sale.WorkingSet, needs sale.Needs) {
	for _, buyer := range needs.MayBeBlocked(book) {
		book.Blocked[buyer] = w.blocked[buyer]
	}
	whole := needs.ChecksWaitlist(book)
	shapes := needs.Shapes(book)
	for shape, group := range w.groups {
		if whole || slices.Contains(shapes, shape) {
			book.Groups[shape] = &group
		}
	}
	for sku, item := range w.items {
		if whole && item.Waiting > 0 {
			book.Items[sku] = &item
		}
	}
	if needs.Serve == nil {
		return
	}
	err := needs.Serve.LoadFronts(book, func(shape sale.Shape, most int) ([]sale.Order, error) {
		front := slices.DeleteFunc(w.line(), func(o sale.Order) bool { return o.Blocked || o.Lines.Shape() != shape })
		return front[:min(most, len(front))], nil
	})
	if err != nil {
		panic(err)
	}
}

// line returns the waiting orders, the best-placed first.
func (w *world) line() []sale.Order {
	line := slices.Collect(maps.Values(w.orders))
	line = slices.DeleteFunc(line, func(o sale.Order) bool { return o.Status != sale.Waiting })
	slices.SortFunc(line, func(a, b sale.Order) int { return a.Priority().Compare(b.Priority()) })
	return line
}

func (w *world) save(book *sale.WorkingSet) {
	w.sale = book.Sale
	w.journal = append(w.journal, book.Changes...)
	maps.Copy(w.orders, book.Orders)
	maps.Copy(w.stockKeys, book.StockKeys)
	for sku, item := range book.Items {
		w.items[sku] = *item
	}
	for name, pool := range book.Pools {
		w.pools[name] = *pool
	}
	for _, c := range book.Changes {
		if c.Buyer != "" {
			w.blocked[c.Buyer] = c.Kind == sale.BuyerBlocked
		}
	}
	for shape, group := range book.Groups {
		// Whose lines a group has kept means nothing.
		bySKU := func(a, b sale.Line) int { return cmp.Compare(a.SKU, b.SKU) }
		group.Lines = slices.SortedFunc(slices.Values(group.Lines), bySKU)
		w.groups[shape] = *group
		if group.Orders == 0 {
			delete(w.groups, shape)
		}
	}
}

func reservation(buyer, key, sku string, quantity int64) sale.Order {
	return sale.Order{
		ID:        sale.NewOrderID("kicks", buyer, key),
		Buyer:     buyer,
		Lines:     sale.Lines{{SKU: sku, Quantity: quantity, Price: 100}},
		Currency:  "EUR",
		Status:    sale.Queued,
		Version:   1,
		CreatedAt: epoch(),
	}
}
