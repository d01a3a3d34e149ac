package sale

import "slices"

// RemoveItem takes an item that has never had an order out of its sale.
type RemoveItem struct {
	By  Actor
	SKU string
}

func (c RemoveItem) needs(n *Needs) { n.SKUs = append(n.SKUs, c.SKU) }

func (c RemoveItem) decide(w *WorkingSet) Result {
	item := w.Items[c.SKU]
	switch {
	case w.Sale.Closed:
		return Result{Err: ErrSaleClosed}
	case item == nil:
		return Result{Err: ErrItemNotFound}
	case item.Ordered:
		return Result{Err: Errorf(StockInUse, "the item has had an order, so it can be paused but not removed")}
	case w.Sale.Items == 1:
		return Result{Err: Errorf(StockInUse, "a sale needs an item; add another first, or delete the sale")}
	}
	if err := w.checkEscrow(Demand{Kind: StopOrders}); err != nil {
		return Result{Err: err}
	}
	delete(w.Items, c.SKU)
	w.Sale.Items--
	w.Changes = append(w.Changes, Change{Kind: ItemRemoved, By: c.By, Item: &item.Item})
	return Result{}
}

// RemovePool takes a pool that no item is in out of its sale.
type RemovePool struct {
	By   Actor
	Name string
}

func (RemovePool) needs(n *Needs) { n.PooledItems = true }

func (c RemovePool) decide(w *WorkingSet) Result {
	pool := w.Pools[c.Name]
	switch {
	case w.Sale.Closed:
		return Result{Err: ErrSaleClosed}
	case pool == nil:
		return Result{Err: ErrPoolNotFound}
	}
	for sku, item := range w.Items {
		if slices.Contains(item.Pools.List(), c.Name) {
			return Result{Err: Errorf(StockInUse, "the item %q is in this pool", sku)}
		}
	}
	delete(w.Pools, c.Name)
	w.Sale.Pools--
	w.Changes = append(w.Changes, Change{Kind: PoolRemoved, By: c.By, Pool: &pool.Pool})
	return Result{}
}
