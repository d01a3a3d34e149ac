package sale

import "cmp"

// Create makes a sale with its items. It is the first command of every sale.
type Create struct {
	By       Actor
	Settings Settings
	Items    []Item
}

// Check checks the whole definition.
func (c Create) Check() error {
	if err := cmp.Or(c.Settings.Check(), c.Settings.checkWindow()); err != nil {
		return err
	}
	if len(c.Items) == 0 || len(c.Items) > MaxItems {
		return Errorf(InvalidRequest, "items must list 1 to %d items, not %d", MaxItems, len(c.Items))
	}
	seen := make(map[string]int, len(c.Items))
	for i, item := range c.Items {
		if err := item.Check(); err != nil {
			return Errorf(InvalidRequest, "items[%d].%v", i, err)
		}
		if first, ok := seen[item.SKU]; ok {
			return Errorf(InvalidRequest, "items[%d].sku repeats items[%d].sku", i, first)
		}
		seen[item.SKU] = i
	}
	return nil
}

func (c Create) needs(n *Needs) { n.setsLimits = true }

func (c Create) decide(b *Book) Result {
	if b.Sale.Items > 0 {
		return Result{Err: Errorf(SaleExists, "another sale has the slug %q", c.Settings.Slug)}
	}
	if err := c.Check(); err != nil {
		return Result{Err: err}
	}
	b.putSettings(c.Settings, Change{Kind: SaleCreated, By: c.By})
	for _, item := range c.Items {
		b.putItem(item, Change{Kind: ItemAdded, By: c.By})
	}
	return Result{}
}

// Repeats reports whether c is the definition that made a journal's first entry.
func (c Create) Repeats(first Entry) bool {
	created, added := first.Changes[0], first.Changes[1:]
	if *created.Settings != c.Settings || len(added) != len(c.Items) {
		return false
	}
	for i, item := range c.Items {
		if *added[i].Item != item {
			return false
		}
	}
	return true
}
