package query

import (
	"context"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// Overview is a sale as the ledger and the gate have it together.
type Overview struct {
	sale.Catalogue
	view          gate.View // it has no phase if Redis did not answer
	nothingOnSale bool
}

// Supply returns what can be had of an item, as the gate has it or, if that cannot say, as the ledger has.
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

// Waiting returns how many orders want an item, with those that are still queued if the gate can say.
func (o Overview) Waiting(item sale.StockedItem) int64 {
	if stock, ok := o.view.Items[item.SKU]; ok && o.view.Phase.Complete() {
		return stock.Waiting
	}
	return item.Waiting
}

// PoolUnits returns a pool's units in the same way.
func (o Overview) PoolUnits(pool sale.StockedPool) sale.Units {
	if stock, ok := o.view.Pools[pool.Name]; ok && o.view.Phase.Complete() {
		return stock.Units
	}
	return pool.Units()
}

// Backlog is orders that wait to be recorded.
type Backlog struct {
	Orders int64
	Waited time.Duration // by the oldest
}

// Backlog returns the sale's queued orders.
func (o Overview) Backlog() Backlog { return Backlog{Orders: o.view.Queued, Waited: o.view.Waited} }

// Now returns the time by the clock that decides the window, if it can be read.
func (o Overview) Now() time.Time {
	if o.view.Now.IsZero() {
		return time.Now()
	}
	return o.view.Now
}

// Current reports whether the overview can say what is on sale, which it cannot while a live sale's gate is
// being rebuilt.
func (o Overview) Current() bool { return o.Sale.Closed || o.view.Phase.Complete() }

// Gate says what is known of the sale's gate: ready, rebuilding, unreachable or closed.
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

// Overview reads a sale for an operator. It is never cached, and works while Redis is away.
func (q *Queries) Overview(ctx context.Context, slug string) (Overview, error) {
	catalogue, err := q.ledger.Catalogue(ctx, slug)
	if err != nil || catalogue.Sale.Closed {
		return Overview{Catalogue: catalogue}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timing.RedisIO)
	defer cancel()
	view, err := q.gate.ViewWithItems(ctx, slug)
	if err != nil {
		q.log.Warn("showing a sale without its gate", "sale", slug, "error", err)
	}
	return Overview{Catalogue: catalogue, view: view}, nil
}

// Page reads a sale for the public. What changes by the second comes from the gate and the rest from the
// cache, so a warm sale needs no MySQL. The caller must keep a concealed sale to itself.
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
	current := &catalogue.Sale // a copy, unlike the items
	if view.Phase.Complete() {
		current.StartsAt = view.StartsAt
		current.EndsAt = view.EndsAt
		current.Paused = view.Paused
		current.Hidden = view.Hidden
	}
	if view.Phase == gate.Closed {
		current.Closed = true
	}
	if current.EndedBeforeStart() { // it never was on sale, and did not end before it began
		current.StartsAt = current.EndsAt
	}
	return Overview{Catalogue: catalogue, view: view, nothingOnSale: current.EndedBeforeStart()}, nil
}
