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

func (c AddItem) decide(b *Book) Result {
	if err := c.Item.Check(); err != nil {
		return Result{Err: err}
	}
	switch {
	case b.Sale.Closed:
		return Result{Err: ErrSaleClosed}
	case b.Items[c.Item.SKU] != nil:
		return Result{Err: Errorf(ItemExists, "the sale has an item with this sku already")}
	case b.Sale.Items >= MaxItems:
		return Result{Err: Errorf(InvalidRequest, "items: the sale has %d already, which is the most", MaxItems)}
	}
	b.putItem(c.Item, Change{Kind: ItemAdded, By: c.By})
	return Result{}
}

// ChangeItem changes those of an item's terms that it names. Stock is not among
// them: a figure that was read a moment ago is already out of date.
type ChangeItem struct {
	By            Actor
	SKU           string
	Name          *string
	Price         *int64
	LimitPerBuyer *int64
	Paused        *bool
}

func (c ChangeItem) needs(n *Needs) {
	n.SKUs = append(n.SKUs, c.SKU)
	n.setsLimits = true
}

func (c ChangeItem) decide(b *Book) Result {
	if err := b.checkChangeable(c.SKU); err != nil {
		return Result{Err: err}
	}
	item := b.Items[c.SKU].Item
	note := joinNotes(
		edit("name", &item.Name, c.Name),
		edit("price_minor", &item.Price, c.Price),
		edit("limit_per_buyer", &item.LimitPerBuyer, c.LimitPerBuyer),
		edit("paused", &item.Paused, c.Paused),
	)
	if err := item.Check(); err != nil {
		return Result{Err: err}
	}
	if item == b.Items[c.SKU].Item {
		return Result{Repeat: true}
	}
	b.putItem(item, Change{Kind: ItemChanged, By: c.By, Note: note})
	return Result{}
}

func (b *Book) checkChangeable(sku string) error {
	switch {
	case b.Sale.Closed:
		return ErrSaleClosed
	case b.Items[sku] == nil:
		return ErrItemNotFound
	}
	return nil
}

// AdjustStock changes an item's stock by a difference, once for each key.
type AdjustStock struct {
	StockChange
	By        Actor
	Key, Note string
}

// Check checks the command's content.
func (c AdjustStock) Check() error {
	if c.Delta == 0 {
		return Errorf(InvalidRequest, "delta must not be 0")
	}
	return cmp.Or(
		CheckName("Idempotency-Key", c.Key),
		CheckName("sku", c.SKU),
		CheckText("note", c.Note),
		CheckRange("delta", c.Delta, -MaxStock, MaxStock),
	)
}

func (c AdjustStock) needs(n *Needs) {
	n.SKUs = append(n.SKUs, c.SKU)
	n.StockKeys = append(n.StockKeys, c.Key)
}

func (c AdjustStock) decide(b *Book) Result {
	if used, ok := b.StockKeys[c.Key]; ok {
		if used != c.StockChange {
			return Result{Err: ErrKeyReused}
		}
		return Result{Repeat: true}
	}
	if err := b.checkChangeable(c.SKU); err != nil {
		return Result{Err: err}
	}
	item := *b.Items[c.SKU]
	switch {
	case item.Available()+c.Delta < 0:
		const detail = "the stock is %d and orders hold %d of it, so delta cannot be below %d"
		return Result{Err: Errorf(StockInUse, detail, item.Stock, item.Unpaid+item.Confirmed, -item.Available())}
	case item.Stock+c.Delta > MaxStock:
		return Result{Err: Errorf(InvalidRequest, "delta would take the stock past %d", MaxStock)}
	}
	item.Stock += c.Delta
	b.StockKeys[c.Key] = c.StockChange
	b.putItem(item.Item, Change{Kind: StockChanged, By: c.By, Note: c.Note, Delta: c.Delta})
	return Result{}
}
