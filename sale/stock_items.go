package sale

import "cmp"

// AddItem adds an item to a sale.
type AddItem struct {
	By   Actor
	Item Item
}

func (c AddItem) needs(n *Needs) {
	n.SKUs = append(n.SKUs, c.Item.SKU)
	n.setsLimits = true
}

func (c AddItem) decide(w *WorkingSet) Result {
	if err := cmp.Or(c.Item.Check(), c.Item.Pools.checkKnown(w.Pools)); err != nil {
		return Result{Err: err}
	}
	switch {
	case w.Sale.Closed:
		return Result{Err: ErrSaleClosed}
	case w.Items[c.Item.SKU] != nil:
		return Result{Err: Errorf(ItemExists, "the sale has an item with this sku already")}
	case w.Sale.Items >= MaxItems:
		return Result{Err: Errorf(InvalidRequest, "items: the sale has %d already, which is the most", MaxItems)}
	}
	w.putItem(c.Item, Change{Kind: ItemAdded, By: c.By})
	return Result{}
}

// ErrPoolsFixed refuses other pools for an item that has had an order.
var ErrPoolsFixed = &Error{Code: StockInUse, Detail: "pools cannot be changed once the item has had an order"}

// ChangeItem changes the fields of an item that the command names. The stock has commands of its own.
type ChangeItem struct {
	By            Actor
	SKU           string
	Name          *string
	Price         *int64
	LimitPerBuyer *int64
	Paused        *bool
	Pools         *PoolNames // only while the item has never had an order
}

func (c ChangeItem) needs(n *Needs) {
	n.SKUs = append(n.SKUs, c.SKU)
	n.setsLimits = true
}

func (c ChangeItem) decide(w *WorkingSet) Result {
	before := w.Items[c.SKU]
	switch {
	case w.Sale.Closed:
		return Result{Err: ErrSaleClosed}
	case before == nil:
		return Result{Err: ErrItemNotFound}
	}
	item := before.Item
	note := joinNotes(
		setField("name", &item.Name, c.Name),
		setField("price_minor", &item.Price, c.Price),
		setField("limit_per_buyer", &item.LimitPerBuyer, c.LimitPerBuyer),
		setField("paused", &item.Paused, c.Paused),
		setField("pools", &item.Pools, c.Pools),
	)
	if err := cmp.Or(item.Check(), item.Pools.checkKnown(w.Pools)); err != nil {
		return Result{Err: err}
	}
	if item.Pools != before.Pools {
		if before.Ordered {
			return Result{Err: ErrPoolsFixed}
		}
		if err := w.checkEscrow(Demand{Kind: StopOrders}); err != nil {
			return Result{Err: err}
		}
	}
	if item == before.Item {
		return Result{Repeat: true}
	}
	w.putItem(item, Change{Kind: ItemChanged, By: c.By, Note: note})
	return Result{}
}
