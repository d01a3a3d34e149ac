package sale

import (
	"cmp"
	"maps"
	"slices"
)

// StockName identifies either an item's stock (by SKU) or a pool (by name). A pool is a stock that several items share.
// Only one field is set.
type StockName struct{ SKU, Pool string }

func (n StockName) check() error {
	if n.Pool != "" {
		return CheckName("name", n.Pool)
	}
	return CheckName("sku", n.SKU)
}

// The method "demand" describes the escrow that a command needs before it can remove the given number of units from
// this stock.
func (n StockName) demand(kind EscrowKind, units int64) Demand {
	switch {
	case units <= 0:
		return Demand{Kind: kind}
	case n.Pool != "":
		return Demand{Kind: kind, Pools: map[string]int64{n.Pool: units}}
	}
	return Demand{Kind: kind, Items: map[string]int64{n.SKU: units}}
}

// StockChange adds Delta units to the stock of an item or a pool. A negative Delta removes units.
type StockChange struct {
	SKU   string
	Pool  string
	Delta int64
}

func (c StockChange) name() StockName { return StockName{SKU: c.SKU, Pool: c.Pool} }

// AdjustStock adds units to a stock or removes units from it. Key is an idempotency key, so a retry changes nothing.
type AdjustStock struct {
	StockChange
	By        Actor
	Key, Note string
}

func (c AdjustStock) Check() error {
	if c.Delta == 0 {
		return Errorf(InvalidRequest, "delta must not be 0")
	}
	return cmp.Or(
		CheckName("Idempotency-Key", c.Key),
		c.name().check(),
		CheckText("note", c.Note),
		CheckRange("delta", c.Delta, -MaxStock, MaxStock),
	)
}

func (c AdjustStock) needs(n *Needs) {
	n.SKUs = append(n.SKUs, c.SKU)
	n.StockKeys = append(n.StockKeys, c.Key)
}

func (c AdjustStock) decide(w *WorkingSet) Result {
	if used, ok := w.StockKeys[c.Key]; ok {
		if used != c.StockChange {
			return Result{Err: ErrKeyReused}
		}
		return Result{Repeat: true}
	}
	units, err := w.unitsToChange(c.name())
	switch {
	case err != nil:
		return Result{Err: err}
	case units.Available()+c.Delta < 0:
		return Result{Err: units.CutTooLargeError()}
	case units.Stock+c.Delta > MaxStock:
		return Result{Err: Errorf(InvalidRequest, "delta would raise the stock above the maximum of %d", MaxStock)}
	}
	if err := w.checkEscrow(c.name().demand(ForStockCut, -c.Delta)); err != nil {
		return Result{Err: err}
	}
	w.StockKeys[c.Key] = c.StockChange
	w.applyStockChange(c.StockChange, Change{By: c.By, Note: c.Note})
	return Result{}
}

// SetStock sets a stock to an absolute number. The new stock may be less than the number of units that orders hold. The
// orders then keep their units, and the number of missing units is called the shortfall. No more units are sold until
// orders hold fewer units than the stock.
type SetStock struct {
	StockName
	Stock int64
	By    Actor
	Note  string
}

func (c SetStock) Check() error {
	return cmp.Or(c.check(), CheckText("note", c.Note), CheckRange("stock", c.Stock, 0, MaxStock))
}

func (c SetStock) needs(n *Needs) { n.SKUs = append(n.SKUs, c.SKU) }

func (c SetStock) decide(w *WorkingSet) Result {
	units, err := w.unitsToChange(c.StockName)
	if err != nil {
		return Result{Err: err}
	}
	delta := c.Stock - units.Stock
	if delta == 0 {
		return Result{Repeat: true}
	}
	if err := w.checkEscrow(c.demand(ForNewStock, -delta)); err != nil {
		return Result{Err: err}
	}
	w.applyStockChange(StockChange{SKU: c.SKU, Pool: c.Pool, Delta: delta}, Change{By: c.By, Note: c.Note})
	return Result{}
}

// unitsToChange returns the counters of the named stock. It returns an error if the sale is closed or the stock does
// not exist.
func (w *WorkingSet) unitsToChange(name StockName) (Units, error) {
	switch {
	case w.Sale.Closed:
		return Units{}, ErrSaleClosed
	case w.Pools[name.Pool] != nil:
		return w.Pools[name.Pool].Units(), nil
	case name.Pool != "":
		return Units{}, ErrPoolNotFound
	case w.Items[name.SKU] == nil:
		return Units{}, ErrItemNotFound
	}
	return w.Items[name.SKU].Units(), nil
}

// applyStockChange applies a stock change that has already been validated. The fields cause.By and cause.Note are
// written to the journal with the change.
func (w *WorkingSet) applyStockChange(change StockChange, cause Change) {
	cause.Kind = StockChanged
	cause.Delta = change.Delta
	if change.Pool != "" {
		pool := w.Pools[change.Pool].Pool
		pool.Stock += change.Delta
		w.putPool(pool, cause)
		return
	}
	item := w.Items[change.SKU].Item
	item.Stock += change.Delta
	w.putItem(item, cause)
}

// writeOff lowers the stock of each line's item by the line's quantity. It also lowers the item's pools (stocks that
// several items share).
//
// Orders may hold more units than the stock contains, if an operator has set the stock too low. Those missing units
// (the shortfall) are already gone from the stock, so writeOff does not remove them again. For example, with a quantity
// of 3 and a shortfall of 2, the stock is lowered by 1. With a shortfall of 3 or more, it does not change.
func (w *WorkingSet) writeOff(lines Lines, cause Change) {
	takeOut := func(change StockChange, quantity int64, units Units) {
		change.Delta = units.Shortfall() - quantity
		if change.Delta < 0 {
			w.applyStockChange(change, cause)
		}
	}
	for _, line := range lines {
		takeOut(StockChange{SKU: line.SKU}, line.Quantity, w.Items[line.SKU].Units())
	}
	var held claims
	held.add(w.Stocks, lines, 1)
	for _, name := range slices.Sorted(maps.Keys(held.byPool)) {
		takeOut(StockChange{Pool: name}, held.byPool[name], w.Pools[name].Units())
	}
}
