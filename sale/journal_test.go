package sale_test

import (
	"maps"
	"reflect"
	"slices"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

// replay is a sale as its journal gives it, up to some change.
type replay struct {
	settings sale.Settings
	items    map[string]sale.Item
	pools    map[string]sale.Pool
	orders   map[sale.OrderID]sale.Order
}

// checkJournal replays every change, and checks stock and limits as they stood
// at each (P1).
func checkJournal(t *rapid.T, w *world) {
	r := &replay{items: map[string]sale.Item{}, pools: map[string]sale.Pool{}, orders: map[sale.OrderID]sale.Order{}}
	for _, c := range w.journal {
		switch {
		case c.Settings != nil:
			r.settings = *c.Settings
		case c.Item != nil:
			r.items[c.Item.SKU] = *c.Item
		case c.Pool != nil:
			r.pools[c.Pool.Name] = *c.Pool
		case c.Kind.OfOrder():
			r.applyOrder(t, c)
		}
	}
	for sku, item := range r.items {
		if item != w.items[sku].Item {
			t.Fatalf("the journal leads to %+v, not %+v", item, w.items[sku])
		}
	}
	if !reflect.DeepEqual(r.orders, w.orders) {
		t.Fatalf("the journal leads to\n%+v\nnot\n%+v", r.orders, w.orders)
	}
}

// applyOrder takes in a change to an order, and checks that it was right at that point.
func (r *replay) applyOrder(t *rapid.T, c sale.Change) {
	o := c.Order
	before := r.orders[o.ID]
	if o.Metadata != "" && o.Metadata == before.Metadata {
		t.Fatalf("%+v has its metadata written again", o)
	}
	if c.KeepsMetadata {
		o.Metadata = before.Metadata
	}
	r.orders[o.ID] = o
	if o.Version != max(before.Version, 1)+1 {
		t.Fatalf("version %d follows %d", o.Version, before.Version)
	}
	if r.oversold() {
		t.Fatalf("P1: %+v is oversold after %+v", r, o)
	}
	if o.Status.Holds() {
		r.checkLimits(t, before, o)
	}
	if c.Kind == sale.OrderFailed && o.Reason == sale.SoldOut && r.fits(o) {
		t.Fatalf("P2: %+v failed, though its units were there", o)
	}
}

func (r *replay) checkLimits(t *rapid.T, before, o sale.Order) {
	if !before.Status.Holds() {
		before.Lines = nil
	}
	pastALimit := o.Lines.Quantity() > before.Lines.Quantity() &&
		exceeds(r.held(o.Buyer, anySKU), r.settings.LimitPerBuyer)
	for _, line := range o.Lines {
		rises := line.Quantity > before.Lines.Of(line.SKU).Quantity
		pastALimit = pastALimit || rises && exceeds(r.held(o.Buyer, line.SKU), r.items[line.SKU].LimitPerBuyer)
	}
	if pastALimit {
		t.Fatalf("P1: %+v takes its buyer past a limit", o)
	}
}

// oversold reports whether orders hold more of any item or pool than its stock.
func (r *replay) oversold() bool {
	inPools := map[string]int64{}
	for sku, item := range r.items {
		if r.held(anyBuyer, sku) > item.Stock {
			return true
		}
		for _, name := range item.Pools.List() {
			inPools[name] += r.held(anyBuyer, sku)
		}
	}
	isOver := func(pool sale.Pool) bool { return inPools[pool.Name] > pool.Stock }
	return slices.ContainsFunc(slices.Collect(maps.Values(r.pools)), isOver)
}

// fits reports whether the order could hold its lines now.
func (r *replay) fits(o sale.Order) bool {
	trial := *r
	trial.orders = maps.Clone(r.orders)
	o.Status = sale.Unpaid
	trial.orders[o.ID] = o
	return !trial.oversold()
}

const anyBuyer, anySKU = "", ""

// held returns the units of the SKU that the buyer's orders hold.
func (r *replay) held(buyer, sku string) (units int64) {
	for _, o := range r.orders {
		buyerMatches := buyer == anyBuyer || o.Buyer == buyer
		for _, line := range o.Lines {
			skuMatches := sku == anySKU || line.SKU == sku
			if o.Status.Holds() && buyerMatches && skuMatches {
				units += line.Quantity
			}
		}
	}
	return units
}

// exceeds reports whether the units pass a limit, of which 0 means none.
func exceeds(units, limit int64) bool { return limit > 0 && units > limit }
