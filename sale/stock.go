package sale

// Stocks contains items and pools (stocks that several items share). For each item and pool, it counts the units held
// by recorded orders.
type Stocks struct {
	Items map[string]*StockedItem
	Pools map[string]*StockedPool
}

// NewStocks returns an empty Stocks.
func NewStocks() Stocks {
	return Stocks{Items: map[string]*StockedItem{}, Pools: map[string]*StockedPool{}}
}

// Stocks returns a copy of the catalogue's items and pools.
func (c Catalogue) Stocks() Stocks {
	s := NewStocks()
	for _, item := range c.Items {
		s.Items[item.SKU] = &item
	}
	for _, pool := range c.Pools {
		s.Pools[pool.Name] = &pool
	}
	return s
}

// The method "Count" updates the counters of the order's items and of their pools. If sign is 1, the order is added to
// the counters. If sign is -1, the order is subtracted.
func (s Stocks) Count(o Order, sign int64) {
	for _, line := range o.Lines {
		item := s.Items[line.SKU]
		if item == nil {
			continue
		}
		item.Ordered = true
		item.count(o.Status, line.Quantity, sign)
		for name := range item.Pools.All() {
			if pool := s.Pools[name]; pool != nil {
				pool.count(o.Status, line.Quantity, sign)
			}
		}
	}
}

// Supply returns how many units of the item can be sold. The item's own stock limits this number. Each of the item's
// pools (stocks that several items share) also limits the number.
func (s Stocks) Supply(item *StockedItem) Supply {
	supply := item.Units().Supply()
	for name := range item.Pools.All() {
		supply = supply.Within(s.Pools[name].Units())
	}
	return supply
}

// Contested reports whether any order is waiting for the item, or for another item in the same pool. A pool is a stock
// that several items share.
func (s Stocks) Contested(item *StockedItem) bool {
	for name := range item.Pools.All() {
		if s.Pools[name].Waiting > 0 {
			return true
		}
	}
	return item.Waiting > 0
}

// Fit reports whether there are enough free units for all of the lines.
func (s Stocks) Fit(lines Lines) bool { return s.firstUnavailableSKU(lines, nil, claims{}) == "" }

// firstUnavailableSKU returns the SKU of the first line in "wanted" for which too few units are free. It returns "" if
// there are enough units for all lines.
//
// The units in "held" (the order's current lines) count as free, because the order can reuse them. The units in
// "claimed" do not count as free, because they are kept for other orders. s must contain the items of all lines.
func (s Stocks) firstUnavailableSKU(wanted, held Lines, claimed claims) (sku string) {
	increases := map[string]int64{} // the extra units needed, by pool name
	for _, line := range held {
		released := max(0, line.Quantity-wanted.Of(line.SKU).Quantity)
		for name := range s.Items[line.SKU].Pools.All() {
			increases[name] -= released
		}
	}
	for _, line := range wanted {
		increase := line.Quantity - held.Of(line.SKU).Quantity
		if increase <= 0 {
			continue
		}
		item := s.Items[line.SKU]
		if item.Available()-claimed.byItem[line.SKU] < increase {
			return line.SKU
		}
		for name := range item.Pools.All() {
			increases[name] += increase
			if increases[name] > max(0, s.Pools[name].Available()-claimed.byPool[name]) {
				return line.SKU
			}
		}
	}
	return ""
}

// Holds counts how many units of an item or a pool are held by recorded orders.
type Holds struct {
	Unpaid, Confirmed int64
	Waiting           int64 // the number of order lines (not units) that are waiting for this stock
}

func (h *Holds) count(status Status, quantity, sign int64) {
	switch status {
	case Waiting:
		h.Waiting += sign
	case Unpaid:
		h.Unpaid += sign * quantity
	case Confirmed:
		h.Confirmed += sign * quantity
	default:
	}
}

// StockedItem is an item together with the counts of its held units.
type StockedItem struct {
	Item
	Holds
	Rank    int  // the item's position in the sale's list of items
	Ordered bool // true if the item has ever been ordered
}

// Available returns the item's stock minus the units held by recorded orders. The item's pools are ignored. The result
// is negative if the number of held units is greater than the stock.
func (s StockedItem) Available() int64 { return s.Stock - s.Unpaid - s.Confirmed }

// Units returns the item's own stock and counters, ignoring its pools.
func (s StockedItem) Units() Units {
	return Units{Stock: s.Stock, Unpaid: s.Unpaid, Confirmed: s.Confirmed, Waiting: s.Waiting}
}

// StockedPool is a pool (a stock that several items share) with the counts of its held units.
type StockedPool struct {
	Pool
	Holds
	Rank int // the pool's position in the sale's list of pools
}

// Available returns the pool's stock minus the units held by recorded orders.
func (p StockedPool) Available() int64 { return p.Stock - p.Unpaid - p.Confirmed }

// Units returns the pool's stock and counters.
func (p StockedPool) Units() Units {
	return Units{Stock: p.Stock, Unpaid: p.Unpaid, Confirmed: p.Confirmed, Waiting: p.Waiting}
}

// MaxAvailable returns an upper bound on the number of units that can still be sold. It adds up the free units of all
// items. Some items also use a shared stock, called a pool. The sum for those items is limited to the number of free
// units in all pools.
func (c Catalogue) MaxAvailable() int64 {
	var unpooled, pooled, inPools int64
	for _, item := range c.Items {
		if item.Pools == "" {
			unpooled += item.Units().Available()
		} else {
			pooled += item.Units().Available()
		}
	}
	for _, pool := range c.Pools {
		inPools += pool.Units().Available()
	}
	return unpooled + min(pooled, inPools)
}

// AnyWanted reports whether some order is waiting for an item that has free units.
func (s Stocks) AnyWanted() bool {
	for _, item := range s.Items {
		if item.Waiting > 0 && s.Supply(item).Available > 0 {
			return true
		}
	}
	return false
}
