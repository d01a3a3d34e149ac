package sale

// Stocks is items and pools, with the units that recorded orders hold of them.
type Stocks struct {
	Items map[string]*StockedItem
	Pools map[string]*StockedPool
}

// NewStocks returns stocks with nothing in them.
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

// Count adds what an order holds to its items and their pools, or takes it away if sign is -1.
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

// Supply returns what can be had of an item, within its pools.
func (s Stocks) Supply(item *StockedItem) Supply {
	supply := item.Units().Supply()
	for name := range item.Pools.All() {
		supply = supply.Within(s.Pools[name].Units())
	}
	return supply
}

// Contested reports whether anyone waits for the item, or for one that shares a pool with it.
func (s Stocks) Contested(item *StockedItem) bool {
	for name := range item.Pools.All() {
		if s.Pools[name].Waiting > 0 {
			return true
		}
	}
	return item.Waiting > 0
}

// Fit reports whether the units of the lines are there.
func (s Stocks) Fit(lines Lines) bool { return s.firstUnavailableSKU(lines, nil, claims{}) == "" }

// firstUnavailableSKU returns the first of the wanted lines whose units are not there, once those that are held are given up
// and those that are claimed set aside. It returns "" if all fit. Their items must be in the stocks.
func (s Stocks) firstUnavailableSKU(wanted, held Lines, claimed claims) (sku string) {
	increases := map[string]int64{} // by pool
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

// Holds is the units that recorded orders hold of an item or a pool.
type Holds struct {
	Unpaid, Confirmed int64
	Waiting           int64 // lines of orders that want some, and hold none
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

// StockedItem is an item with what is held of it.
type StockedItem struct {
	Item
	Holds
	Rank    int  // its place in the sale's list
	Ordered bool // it has had an order
}

// Available returns the item's own units that no recorded order holds. It is negative in a shortfall.
func (s StockedItem) Available() int64 { return s.Stock - s.Unpaid - s.Confirmed }

// Units returns the item's own units.
func (s StockedItem) Units() Units {
	return Units{Stock: s.Stock, Unpaid: s.Unpaid, Confirmed: s.Confirmed, Waiting: s.Waiting}
}

// StockedPool is a pool with what is held of it.
type StockedPool struct {
	Pool
	Holds
	Rank int // its place in the sale's list
}

// Available returns the units that no recorded order holds.
func (p StockedPool) Available() int64 { return p.Stock - p.Unpaid - p.Confirmed }

// Units returns the pool's units.
func (p StockedPool) Units() Units {
	return Units{Stock: p.Stock, Unpaid: p.Unpaid, Confirmed: p.Confirmed, Waiting: p.Waiting}
}

// MaxAvailable returns a bound on the units that can still be sold. Each unit of an item with pools comes out of one.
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

// AnyWanted reports whether there are units of any item that someone waits for.
func (s Stocks) AnyWanted() bool {
	for _, item := range s.Items {
		if item.Waiting > 0 && s.Supply(item).Available > 0 {
			return true
		}
	}
	return false
}
