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
		return Result{Err: Errorf(ItemExists, "the sale already has an item with this sku")}
	case w.Sale.Items >= MaxItems:
		return Result{Err: Errorf(InvalidRequest, "items: the sale already has the maximum of %d items", MaxItems)}
	}
	w.putItem(c.Item, Change{Kind: ItemAdded, By: c.By})
	return Result{}
}

// ErrPoolsFixed is returned for an attempt to change the pools of an item that has been ordered.
var ErrPoolsFixed = &Error{Code: StockInUse, Detail: "pools cannot be changed once the item has had an order"}

// ChangeItem changes an item's fields. A nil field leaves that value unchanged. To change the stock, use [AdjustStock]
// or [SetStock].
type ChangeItem struct {
	By            Actor
	SKU           string
	Name          *string
	Price         *int64
	LimitPerBuyer *int64
	Paused        *bool
	ImageURL      *string
	RegularPrice  *int64
	Metadata      *Metadata
	Pools         *PoolNames // can be changed only if the item has never been ordered
	// Expect contains the values that the caller last read. If one of these fields has another value now, the command
	// is refused.
	Expect *ChangeItem
}

// setFields copies the command's values into the item, and returns a note that lists the differences.
func (c ChangeItem) setFields(item *Item) string {
	return joinNotes(
		setField("name", &item.Name, c.Name),
		setField("price_minor", &item.Price, c.Price),
		setField("limit_per_buyer", &item.LimitPerBuyer, c.LimitPerBuyer),
		setField("paused", &item.Paused, c.Paused),
		setField("pools", &item.Pools, c.Pools),
		setField("image_url", &item.ImageURL, c.ImageURL),
		setField("regular_price_minor", &item.RegularPrice, c.RegularPrice),
		setField("metadata", &item.Metadata, c.Metadata),
	)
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
	if c.Expect != nil {
		if differences := c.Expect.setFields(new(before.Item)); differences != "" {
			return Result{Err: errChangedSince(differences)}
		}
	}
	item := before.Item
	note := c.setFields(&item)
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
