package sale

import "cmp"

// StockChange is a difference in the stock of an item or, with no SKU, of a pool.
type StockChange struct {
	SKU   string
	Pool  string
	Delta int64
}

// AdjustStock changes a stock by a difference, once for each key.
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
	subject := CheckName("sku", c.SKU)
	if c.Pool != "" {
		subject = CheckName("name", c.Pool)
	}
	return cmp.Or(
		CheckName("Idempotency-Key", c.Key),
		subject,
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
	units, err := c.units(b)
	switch {
	case err != nil:
		return Result{Err: err}
	case units.Available()+c.Delta < 0:
		const detail = "the stock is %d and orders hold %d of it, so delta cannot be below %d"
		return Result{Err: Errorf(StockInUse, detail, units.Stock, units.Unpaid+units.Confirmed, -units.Available())}
	case units.Stock+c.Delta > MaxStock:
		return Result{Err: Errorf(InvalidRequest, "delta would take the stock past %d", MaxStock)}
	}
	b.StockKeys[c.Key] = c.StockChange
	b.moveStock(c.StockChange, Change{By: c.By, Note: c.Note})
	return Result{}
}

// units returns those of the stock that is to change.
func (c AdjustStock) units(b *Book) (Units, error) {
	switch {
	case b.Sale.Closed:
		return Units{}, ErrSaleClosed
	case b.Pools[c.Pool] != nil:
		return b.Pools[c.Pool].Units(), nil
	case c.Pool != "":
		return Units{}, ErrPoolNotFound
	case b.Items[c.SKU] == nil:
		return Units{}, ErrItemNotFound
	}
	return b.Items[c.SKU].Units(), nil
}

// moveStock makes a change that has been checked. Of cause, it takes who asked and why.
func (b *Book) moveStock(change StockChange, cause Change) {
	cause.Kind = StockChanged
	cause.Delta = change.Delta
	if change.Pool != "" {
		pool := b.Pools[change.Pool].Pool
		pool.Stock += change.Delta
		b.putPool(pool, cause)
		return
	}
	item := b.Items[change.SKU].Item
	item.Stock += change.Delta
	b.putItem(item, cause)
}

// writeOff takes the units of the lines out of the stock of their items and pools.
func (b *Book) writeOff(lines Lines, cause Change) {
	for _, line := range lines {
		b.moveStock(StockChange{SKU: line.SKU, Delta: -line.Quantity}, cause)
		for name := range b.Items[line.SKU].Pools.All() {
			b.moveStock(StockChange{Pool: name, Delta: -line.Quantity}, cause)
		}
	}
}
