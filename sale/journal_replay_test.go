package sale_test

import (
	"maps"
	"reflect"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

// The replay type contains a sale's state. The test rebuilds this state by applying the journal's changes one at a
// time.
type replay struct {
	settings sale.Settings
	items    map[string]sale.Item
	pools    map[string]sale.Pool
	orders   map[sale.OrderID]sale.Order
	blocked  map[string]bool
}

// checkJournal applies the journal's changes one at a time. After each change, it checks that no stock or limit was
// exceeded.
func checkJournal(t *rapid.T, l *fakeLedger) {
	r := &replay{items: map[string]sale.Item{}, pools: map[string]sale.Pool{}, orders: map[sale.OrderID]sale.Order{}}
	r.blocked = map[string]bool{}
	for _, c := range l.journal {
		switch {
		case c.Buyer != "":
			r.blocked[c.Buyer] = c.Kind == sale.BuyerBlocked
		case c.Settings != nil:
			r.settings = *c.Settings
		case c.Item != nil:
			r.items[c.Item.SKU] = *c.Item
		case c.Pool != nil:
			r.pools[c.Pool.Name] = *c.Pool
		case c.Kind.HasOrder():
			r.applyOrder(t, c)
		}
	}
	for sku, item := range r.items {
		if item != l.items[sku].Item {
			t.Fatalf("the journal leads to %+v, not %+v", item, l.items[sku])
		}
	}
	if !reflect.DeepEqual(r.orders, l.orders) {
		t.Fatalf("the journal leads to\n%+v\nnot\n%+v", r.orders, l.orders)
	}
}

// applyOrder replays a change that concerns an order. It checks that the change was allowed at that point in the
// journal.
func (r *replay) applyOrder(t *rapid.T, c sale.Change) {
	o := c.Order
	before := r.orders[o.ID]
	if o.Metadata != "" && o.Metadata == before.Metadata {
		t.Fatalf("%+v has its metadata written again", o)
	}
	if c.KeepsMetadata {
		o.Metadata = before.Metadata
	}
	heldBefore := r.held()
	r.putAndCheckPriority(t, before, o)
	if o.Version != max(before.Version, 1)+1 {
		t.Fatalf("version %d follows %d", o.Version, before.Version)
	}
	if r.oversold(heldBefore) {
		t.Fatalf("%+v is oversold after %+v", r, o)
	}
	if o.Status.Counts() {
		r.checkLimits(t, before, o)
	}
	if c.Kind == sale.OrderFailed && o.Reason == sale.SoldOut && r.fits(o) {
		t.Fatalf("%+v failed as sold out, although enough units were free", o)
	}
}

func (r *replay) checkLimits(t *rapid.T, before, o sale.Order) {
	if !before.Status.Counts() {
		before.Lines = nil
	}
	exceedsLimit := o.Lines.Quantity() > before.Lines.Quantity() &&
		exceeds(r.units(o.Buyer, anySKU), r.settings.LimitPerBuyer)
	for _, line := range o.Lines {
		increases := line.Quantity > before.Lines.Of(line.SKU).Quantity
		exceedsLimit = exceedsLimit || increases && exceeds(r.units(o.Buyer, line.SKU), r.items[line.SKU].LimitPerBuyer)
	}
	if exceedsLimit {
		t.Fatalf("%+v makes its buyer exceed a limit", o)
	}
}

// The held method returns the number of units that orders hold, for each item and each pool.
func (r *replay) held() map[sale.StockName]int64 {
	held := map[sale.StockName]int64{}
	for sku, item := range r.items {
		units := r.units(anyBuyer, sku)
		held[sale.StockName{SKU: sku}] = units
		for _, name := range item.Pools.List() {
			held[sale.StockName{Pool: name}] += units
		}
	}
	return held
}

// The oversold method reports whether any item or pool is oversold. This means that its number of held units has grown
// and is greater than its stock. Lowering a stock below the number of held units does not count as overselling.
func (r *replay) oversold(before map[sale.StockName]int64) bool {
	for name, units := range r.held() {
		if units > max(before[name], r.items[name.SKU].Stock, r.pools[name.Pool].Stock) {
			return true
		}
	}
	return false
}

// fits reports whether there are enough free units for the order's lines.
func (r *replay) fits(o sale.Order) bool {
	trial := *r
	trial.orders = maps.Clone(r.orders)
	o.Status = sale.Unpaid
	trial.orders[o.ID] = o
	return !trial.oversold(r.held())
}

const anyBuyer, anySKU = "", ""

// The units method returns how many units of the SKU the buyer holds or is waiting for. If the buyer is anyBuyer, the
// method returns how many units all buyers hold, and ignores waiting orders.
func (r *replay) units(buyer, sku string) (units int64) {
	for _, o := range r.orders {
		counts := buyer == anyBuyer && o.Status.Holds() || o.Buyer == buyer && o.Status.Counts()
		for _, line := range o.Lines {
			skuMatches := sku == anySKU || line.SKU == sku
			if counts && skuMatches {
				units += line.Quantity
			}
		}
	}
	return units
}

// exceeds reports whether the number of units is above the limit. A limit of 0 means no limit.
func exceeds(units, limit int64) bool { return limit > 0 && units > limit }
