package sale

import "time"

// Command is one request to change a sale.
type Command interface {
	needs(n *Needs)
	decide(w *WorkingSet) Result
}

// Result is the answer to one command. If Err is set, it changed nothing.
type Result struct {
	Order  Order
	Repeat bool // an earlier command had done this already
	Err    error
}

// RunsAlone reports whether the command must be the only one of its batch.
func RunsAlone(c Command) bool {
	switch c := c.(type) {
	case WithEscrow:
		return RunsAlone(c.Command)
	case Serve, ScheduleExpiry, RemoveItem, RemovePool:
		return true
	}
	return false
}

// FirstRefusal returns the first of the results' errors, or nil.
func FirstRefusal(results []Result) error {
	for _, r := range results {
		if r.Err != nil {
			return r.Err
		}
	}
	return nil
}

// WorkingSet is the part of a sale that one batch touches. [WorkingSet.Decide] moves it to
// its new state and lists the changes.
type WorkingSet struct {
	Sale        Sale
	Stocks      // of the pools, all
	Orders      map[OrderID]Order
	StockKeys   map[string]StockChange
	Groups      map[Shape]*Group
	OtherGroups int // how many the sale has beside those, if the batch may add one
	Fronts      map[Shape]GroupFront
	Blocked     map[string]bool // by buyer
	DrawKeys    DrawKeys
	Heartbeat   Heartbeat
	// FirstDeadline is the earliest pay_by among all of the sale's unpaid orders.
	FirstDeadline time.Time
	// GateAhead is by how much the gate's clock is ahead of the database's clock.
	GateAhead time.Duration
	Changes   []Change
	// Damaged has the orders of which only the hold could be read. A command that names one gets its error.
	Damaged map[OrderID]error

	now      time.Time          // by the database's clock, which decides payment deadlines
	gateNow  time.Time          // by the gate's clock, which decides the sale's start, end and draw
	usage    map[usageKey]int64 // nil if no limit applies
	escrow   Escrow             // of the command that is being decided
	overflow claims             // of the orders that have joined a full waiting list in this batch
}

// usageKey keys a buyer's units of one item or, with no SKU, of all.
type usageKey struct{ buyer, sku string }

// NewWorkingSet returns a book with none of the sale's items or orders in it.
func NewWorkingSet(s Sale) *WorkingSet {
	return &WorkingSet{
		Sale:      s,
		Stocks:    NewStocks(),
		Orders:    map[OrderID]Order{},
		StockKeys: map[string]StockChange{},
		Groups:    map[Shape]*Group{},
		Fronts:    map[Shape]GroupFront{},
		Blocked:   map[string]bool{},
		Damaged:   map[OrderID]error{},
	}
}

// Decide runs the commands in order, each seeing the effects of those before.
func (w *WorkingSet) Decide(now time.Time, commands []Command) []Result {
	w.now = Instant(now)
	w.gateNow = Instant(now.Add(w.GateAhead))
	w.overflow = claims{}
	w.Changes = make([]Change, 0, len(commands))
	w.usage = nil
	if NeedsOf(commands).ChecksLimits(w) {
		w.usage = make(map[usageKey]int64, 2*len(commands))
		for _, o := range w.Orders {
			w.countUsage(o, 1)
		}
	}
	results := make([]Result, len(commands))
	for i, c := range commands {
		if err := w.damagedOrderError(c); err != nil {
			results[i].Err = err
			continue
		}
		before := len(w.Changes)
		results[i] = c.decide(w)
		if _, serves := c.(Serve); !serves && len(w.Changes) > before {
			w.scheduleServing() // any change may let a waiting order fit
		}
	}
	return results
}

// damagedOrderError returns the error of a damaged order that the command names, or nil.
func (w *WorkingSet) damagedOrderError(c Command) error {
	if len(w.Damaged) == 0 {
		return nil
	}
	for _, id := range NeedsOf([]Command{c}).Orders {
		if err := w.Damaged[id]; err != nil {
			return err
		}
	}
	return nil
}

// put makes the change's order the next version of that order. Every counter
// moves here and nowhere else: the old state is taken out and the new put in.
func (w *WorkingSet) put(c Change) Result {
	if w.Sale.Totals.Waiting > 0 && c.Order.Status.Holds() {
		c.GateAhead = w.gateNow.Sub(w.now).Milliseconds()
	}
	old, existed := w.Orders[c.Order.ID]
	if existed {
		w.count(old, -1)
	}
	c.Order.Version++
	o := c.Order
	w.count(o, 1)
	w.updateFirstDeadline(o)
	w.Orders[o.ID] = o
	if o.Metadata != "" && o.Metadata == old.Metadata {
		c.KeepsMetadata = true
		c.Order.Metadata = ""
	}
	w.Changes = append(w.Changes, c)
	return Result{Order: o}
}

func (w *WorkingSet) count(o Order, sign int64) {
	w.Sale.Totals.Count(o, sign)
	w.Count(o, sign)
	w.countInGroup(o, sign)
	w.countUsage(o, sign)
}

func (w *WorkingSet) countUsage(o Order, sign int64) {
	if w.usage == nil || !o.Status.Counts() {
		return
	}
	for _, line := range o.Lines {
		w.usage[usageKey{buyer: o.Buyer}] += sign * line.Quantity
		w.usage[usageKey{buyer: o.Buyer, sku: line.SKU}] += sign * line.Quantity
	}
}

// putItem stores the item's new definition.
func (w *WorkingSet) putItem(item Item, c Change) {
	if w.Items[item.SKU] == nil {
		w.Items[item.SKU] = &StockedItem{Rank: w.Sale.Items}
		w.Sale.Items++
	}
	w.Items[item.SKU].Item = item
	c.Item = &item
	w.Changes = append(w.Changes, c)
}

// putPool stores the pool's new definition.
func (w *WorkingSet) putPool(pool Pool, c Change) {
	if w.Pools[pool.Name] == nil {
		w.Pools[pool.Name] = &StockedPool{Rank: w.Sale.Pools}
		w.Sale.Pools++
	}
	w.Pools[pool.Name].Pool = pool
	c.Pool = &pool
	w.Changes = append(w.Changes, c)
}

// putSettings stores the sale's new settings.
func (w *WorkingSet) putSettings(s Settings, c Change) {
	w.Sale.Settings = s
	c.Settings = &s
	w.Changes = append(w.Changes, c)
}
