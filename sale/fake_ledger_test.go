package sale_test

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"doorbuster/sale"
)

// fakeLedger keeps one whole sale in memory. Like the real ledger, it gives each batch of commands only the data listed
// in the batch's [sale.Needs].
type fakeLedger struct {
	now       time.Time
	sale      sale.Sale
	items     map[string]sale.StockedItem
	pools     map[string]sale.StockedPool
	orders    map[sale.OrderID]sale.Order
	stockKeys map[string]sale.StockChange
	groups    map[sale.Shape]sale.Group
	blocked   map[string]bool
	journal   []sale.Change
	counts    sale.Counts // includes the units of the other sales in a series
}

func epoch() time.Time { return time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC) }

// newLedger returns a fake ledger with one sale. The argument "limit" is the limit per buyer, and "window" is the
// payment window in seconds.
func newLedger(limit, window int64, items ...sale.Item) *fakeLedger {
	return newLedgerWithPools(limit, window, nil, items...)
}

func newLedgerWithPools(limit, window int64, pools []sale.Pool, items ...sale.Item) *fakeLedger {
	l := &fakeLedger{
		now:       epoch(),
		items:     map[string]sale.StockedItem{},
		pools:     map[string]sale.StockedPool{},
		orders:    map[sale.OrderID]sale.Order{},
		stockKeys: map[string]sale.StockChange{},
		groups:    map[sale.Shape]sale.Group{},
		blocked:   map[string]bool{},
		counts:    sale.Counts{},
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
	l.do(sale.Create{Settings: settings, Pools: pools, Items: items})
	return l
}

func (l *fakeLedger) clone() *fakeLedger {
	c := *l
	c.items = maps.Clone(l.items)
	c.pools = maps.Clone(l.pools)
	c.orders = maps.Clone(l.orders)
	c.stockKeys = maps.Clone(l.stockKeys)
	c.groups = maps.Clone(l.groups)
	c.blocked = maps.Clone(l.blocked)
	c.journal = slices.Clone(l.journal)
	c.counts = maps.Clone(l.counts)
	return &c
}

// The do method runs the commands as one batch and saves the result. Escrows come from the gate, and this test has no
// gate. So each command is allowed to run without an escrow.
func (l *fakeLedger) do(commands ...sale.Command) []sale.Result {
	waived := slices.Clone(commands)
	for i, command := range commands {
		if _, serves := command.(sale.Serve); !serves {
			waived[i] = sale.WithEscrow{Command: command, Escrow: sale.Escrow{Waived: true}}
		}
	}
	return l.decide(waived...)
}

func (l *fakeLedger) decide(commands ...sale.Command) []sale.Result {
	set := l.load(sale.NeedsOf(commands))
	results := set.Decide(l.now, commands)
	l.save(set)
	return results
}

// load returns a [sale.WorkingSet] that contains only the data listed in the argument "needs".
func (l *fakeLedger) load(needs sale.Needs) *sale.WorkingSet {
	set := sale.NewWorkingSet(l.sale)
	for _, id := range needs.Orders {
		if o, ok := l.orders[id]; ok {
			set.Orders[id] = o
			needs.AddItemsOf(o)
		}
	}
	for id, o := range l.orders {
		if o.Status == sale.Waiting && slices.Contains(needs.Buyers, o.Buyer) {
			set.Orders[id] = o
			needs.AddItemsOf(o)
		}
	}
	for _, sku := range needs.SKUs {
		if item, ok := l.items[sku]; ok {
			set.Items[sku] = &item
		}
	}
	for name, pool := range l.pools {
		set.Pools[name] = &pool
	}
	if needs.ChecksLimits(set) {
		for id, o := range l.orders {
			sameBuyer := func(named sale.OrderID) bool { return named.BuyerPrefix() == id.BuyerPrefix() }
			if slices.ContainsFunc(needs.Orders, sameBuyer) {
				set.Orders[id] = o
			}
		}
	}
	l.loadWaitlist(set, needs)
	for _, counter := range needs.Counters(set) {
		set.Used[counter] = l.counts[counter]
	}
	if needs.Heartbeat {
		// An old heartbeat would signal an outage. The fake ledger has no outages, so its heartbeat is always current.
		set.Heartbeat = sale.Heartbeat{At: l.now}
	}
	for _, key := range needs.StockKeys {
		if used, ok := l.stockKeys[key]; ok {
			set.StockKeys[key] = used
		}
	}
	return set
}

func (l *fakeLedger) loadWaitlist(set *sale.WorkingSet, needs sale.Needs) {
	for _, buyer := range needs.MayBeBlocked(set) {
		set.Blocked[buyer] = l.blocked[buyer]
	}
	whole := needs.ChecksWaitlist(set)
	shapes := needs.Shapes(set)
	for shape, group := range l.groups {
		if whole || slices.Contains(shapes, shape) {
			set.Groups[shape] = &group
		}
	}
	for sku, item := range l.items {
		if whole && item.Waiting > 0 {
			set.Items[sku] = &item
		}
	}
	if needs.Serve == nil {
		return
	}
	err := needs.Serve.LoadFronts(set, func(shape sale.Shape, limit int) ([]sale.Order, error) {
		notInGroup := func(o sale.Order) bool { return o.Blocked || o.Lines.Shape() != shape }
		front := slices.DeleteFunc(l.waitlist(), notInGroup)
		return front[:min(limit, len(front))], nil
	})
	if err != nil {
		panic(err)
	}
}

// waitlist returns the waiting orders, sorted by priority.
func (l *fakeLedger) waitlist() []sale.Order {
	waiting := slices.Collect(maps.Values(l.orders))
	waiting = slices.DeleteFunc(waiting, func(o sale.Order) bool { return o.Status != sale.Waiting })
	slices.SortFunc(waiting, func(a, b sale.Order) int { return a.Priority().Compare(b.Priority()) })
	return waiting
}

func (l *fakeLedger) save(set *sale.WorkingSet) {
	l.sale = set.Sale
	l.journal = append(l.journal, set.Changes...)
	maps.Copy(l.orders, set.Orders)
	for counter, units := range set.Counted {
		if l.counts[counter] += units; l.counts[counter] == 0 {
			delete(l.counts, counter)
		}
	}
	maps.Copy(l.stockKeys, set.StockKeys)
	for sku, item := range set.Items {
		l.items[sku] = *item
	}
	for name, pool := range set.Pools {
		l.pools[name] = *pool
	}
	for _, c := range set.Changes {
		if c.Buyer != "" {
			l.blocked[c.Buyer] = c.Kind == sale.BuyerBlocked
		}
	}
	for shape, group := range set.Groups {
		// A group summarises the waiting orders with the same SKUs and quantities. These orders may list their SKUs in
		// different sequences, and group.Lines may be copied from any of the orders. Sort group.Lines by SKU, so that
		// the test can compare groups.
		bySKU := func(a, b sale.Line) int { return cmp.Compare(a.SKU, b.SKU) }
		group.Lines = slices.SortedFunc(slices.Values(group.Lines), bySKU)
		l.groups[shape] = *group
		if group.Orders == 0 {
			delete(l.groups, shape)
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
