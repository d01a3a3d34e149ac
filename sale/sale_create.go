package sale

import (
	"cmp"
	"slices"
)

// Create creates a sale with its pools and items. It is the first command of every sale.
type Create struct {
	By       Actor
	Settings Settings
	Pools    []Pool
	Items    []Item
}

// Check validates the sale's settings, pools and items.
func (c Create) Check() error {
	s := c.Settings
	if err := cmp.Or(s.Check(), s.checkWindow(), s.checkDrawTime(), s.checkEarlyTime()); err != nil {
		return err
	}
	if len(c.Items) == 0 || len(c.Items) > MaxItems {
		return Errorf(InvalidRequest, "items must list 1 to %d entries, but its length is %d", MaxItems, len(c.Items))
	}
	pools, err := c.checkPools()
	if err != nil {
		return err
	}
	seen := make(map[string]int, len(c.Items))
	for i, item := range c.Items {
		if err := cmp.Or(item.Check(), item.Pools.checkKnown(pools)); err != nil {
			return Errorf(InvalidRequest, "items[%d].%v", i, err)
		}
		if first, ok := seen[item.SKU]; ok {
			return Errorf(InvalidRequest, "items[%d].sku repeats items[%d].sku", i, first)
		}
		seen[item.SKU] = i
	}
	return nil
}

// checkPools validates the pools and returns them in a map by name.
func (c Create) checkPools() (map[string]*StockedPool, error) {
	if len(c.Pools) > MaxPools {
		const detail = "pools: this list has %d entries, but the maximum is %d"
		return nil, Errorf(InvalidRequest, detail, len(c.Pools), MaxPools)
	}
	pools := map[string]*StockedPool{}
	for i, pool := range c.Pools {
		if err := pool.Check(); err != nil {
			return nil, Errorf(InvalidRequest, "pools[%d].%v", i, err)
		}
		if first := pools[pool.Name]; first != nil {
			return nil, Errorf(InvalidRequest, "pools[%d].name repeats pools[%d].name", i, first.Rank)
		}
		pools[pool.Name] = &StockedPool{Pool: pool, Rank: i}
	}
	return pools, nil
}

func (c Create) needs(n *Needs) {
	n.setsLimits = true
	n.DrawKeys = c.Settings.HasDraw()
}

func (c Create) decide(w *WorkingSet) Result {
	if w.Sale.Items > 0 {
		return Result{Err: Errorf(SaleExists, "another sale has the slug %q", c.Settings.Slug)}
	}
	if err := c.Check(); err != nil {
		return Result{Err: err}
	}
	w.putSettings(c.Settings, Change{Kind: SaleCreated, By: c.By})
	w.commitToDraw(c.By)
	for _, pool := range c.Pools {
		w.putPool(pool, Change{Kind: PoolAdded, By: c.By})
	}
	for _, item := range c.Items {
		w.putItem(item, Change{Kind: ItemAdded, By: c.By})
	}
	return Result{}
}

// The Repeats method reports whether c is a retry of the command that created the sale. The argument "first" is the
// sale's first journal entry.
func (c Create) Repeats(first Entry) bool {
	var pools []Pool
	var items []Item
	for _, added := range first.Changes {
		if added.Pool != nil {
			pools = append(pools, *added.Pool)
		}
		if added.Item != nil {
			items = append(items, *added.Item)
		}
	}
	return *first.Changes[0].Settings == c.Settings && slices.Equal(pools, c.Pools) && slices.Equal(items, c.Items)
}
