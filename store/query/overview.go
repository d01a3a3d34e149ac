package query

import (
	"context"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// Overview combines a sale's data from the ledger with the current unit and order counts from the sale's gate.
type Overview struct {
	sale.Catalogue
	// Webhook is set only by [Queries.Overview] and [Queries.Overviews].
	Webhook       ledger.WebhookState
	view          gate.View // view.Phase is empty if the gate was not read or Redis did not answer
	nothingOnSale bool
}

// Supply returns how many units of an item are available. It uses the gate's counts if the gate is completely built,
// and otherwise the ledger's counts.
func (o Overview) Supply(item sale.StockedItem) sale.Supply {
	if o.nothingOnSale {
		return sale.Supply{}
	}
	if _, ok := o.view.Items[item.SKU]; ok && o.view.Phase.Complete() {
		return o.view.Supply(item.SKU)
	}
	supply := item.Units().Supply()
	for name := range item.Pools.All() {
		if i := slices.IndexFunc(o.Pools, func(p sale.StockedPool) bool { return p.Name == name }); i >= 0 {
			supply = supply.Within(o.Pools[i].Units())
		}
	}
	return supply
}

// Waiting returns how many orders on the waiting list ask for the item. If the gate is completely built, the number
// includes orders that are not recorded yet.
func (o Overview) Waiting(item sale.StockedItem) int64 {
	if stock, ok := o.view.Items[item.SKU]; ok && o.view.Phase.Complete() {
		return stock.Waiting
	}
	return item.Waiting
}

// PoolUnits returns a pool's unit counts. They come from the gate if the gate is completely built, and otherwise from
// the ledger.
func (o Overview) PoolUnits(pool sale.StockedPool) sale.Units {
	if stock, ok := o.view.Pools[pool.Name]; ok && o.view.Phase.Complete() {
		return stock.Units
	}
	return pool.Units()
}

// Backlog summarises the queued orders, which are accepted but not recorded yet.
type Backlog struct {
	Orders    int64
	OldestAge time.Duration // how long the oldest queued order has waited
}

// Backlog returns the number of the sale's queued orders, and the age of the oldest queued order.
func (o Overview) Backlog() Backlog {
	return Backlog{Orders: o.view.Queued, OldestAge: o.view.OldestQueuedAge}
}

// Now returns the time on Redis's clock, which decides when the sale starts and ends. If the gate was not read, Now
// returns the local time.
func (o Overview) Now() time.Time {
	if o.view.Now.IsZero() {
		return time.Now()
	}
	return o.view.Now
}

// Current reports whether the overview shows up-to-date numbers of available units. The result is true if the sale is
// closed, or if the sale's gate is completely built.
func (o Overview) Current() bool { return o.Sale.Closed || o.view.Phase.Complete() }

// Gate returns the state of the sale's gate: "ready", "rebuilding", "unreachable" or "closed".
func (o Overview) Gate() string {
	switch {
	case o.Sale.Closed:
		return "closed"
	case o.view.Phase == "":
		return "unreachable"
	case o.view.Phase == gate.Ready:
		return "ready"
	}
	return "rebuilding"
}

// Overview reads a sale for an operator. It does not use the cache, and it works while Redis is unreachable.
func (q *Queries) Overview(ctx context.Context, slug string) (Overview, error) {
	s, err := q.ledger.ListedSale(ctx, slug)
	if err != nil {
		return Overview{}, err
	}
	overviews, err := q.Overviews(ctx, []ledger.ListedSale{s})
	if err != nil {
		return Overview{}, err
	}
	return overviews[0], nil
}

// Overviews is like [Queries.Overview], for one or more sales. The number of round trips does not depend on the number
// of sales. Use [ledger.SplitByItems] to limit the size of the result.
func (q *Queries) Overviews(ctx context.Context, sales []ledger.ListedSale) ([]Overview, error) {
	catalogues, err := q.ledger.Catalogues(ctx, sales)
	if err != nil {
		return nil, err
	}
	webhooks, err := q.ledger.WebhookStates(ctx, sales)
	if err != nil {
		return nil, err
	}
	var live []string
	for i := range sales {
		if !sales[i].Closed {
			live = append(live, sales[i].Slug)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timing.RedisIO)
	defer cancel()
	views, err := q.gate.ViewsWithItems(ctx, live)
	if err != nil {
		q.log.Warn("cannot read a sale's gate; showing only the ledger's counts", "error", err)
	}

	overviews := make([]Overview, len(sales))
	for i, c := range catalogues {
		overviews[i] = Overview{Catalogue: c, Webhook: webhooks[c.Sale.Slug], view: views[c.Sale.Slug]}
	}
	return overviews, nil
}

// Page reads a sale for the public sale page. Fast-changing values come from the gate and all other values from the
// cache, so a cache hit needs no MySQL query. Page also returns hidden sales, which the caller must not reveal.
func (q *Queries) Page(ctx context.Context, slug string) (Overview, error) {
	view, err := q.gate.ViewWithItems(ctx, slug)
	if err != nil {
		q.gate.MarkDirtyIfDamaged(ctx, slug, err)
		return Overview{}, err
	}
	catalogue, err := q.cached.Catalogues.Get(ctx, slug)
	if err != nil {
		return Overview{}, err
	}
	// The cache returned a copy of Sale, so we may modify it. The items are shared, and must not be modified.
	current := &catalogue.Sale
	if view.Phase.Complete() {
		current.StartsAt = view.StartsAt
		current.EndsAt = view.EndsAt
		current.Paused = view.Paused
		current.Hidden = view.Hidden
	}
	if view.Phase == gate.Closed {
		current.Closed = true
	}
	if current.EndedBeforeStart() {
		// The sale was ended before its planned start. Set the start time to the end time, so that the page does not
		// show a sale that ends before it starts.
		current.StartsAt = current.EndsAt
	}
	return Overview{Catalogue: catalogue, view: view, nothingOnSale: current.EndedBeforeStart()}, nil
}
