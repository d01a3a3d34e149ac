package sale

import "slices"

// RemoveItem removes an item from a sale. The item must never have been ordered.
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
		const detail = "the sale's only item cannot be removed; add another item first, or delete the sale"
		return Result{Err: Errorf(StockInUse, detail)}
	}
	if err := w.checkEscrow(Demand{Kind: StopOrders}); err != nil {
		return Result{Err: err}
	}
	delete(w.Items, c.SKU)
	w.Sale.Items--
	w.Changes = append(w.Changes, Change{Kind: ItemRemoved, By: c.By, Item: &item.Item})
	return Result{}
}

// RemovePool removes a pool from a sale. The pool must not contain any item.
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
			return Result{Err: Errorf(StockInUse, "the pool cannot be removed while the item %q is in it", sku)}
		}
	}
	delete(w.Pools, c.Name)
	w.Sale.Pools--
	w.Changes = append(w.Changes, Change{Kind: PoolRemoved, By: c.By, Pool: &pool.Pool})
	return Result{}
}
