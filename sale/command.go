package sale

import "time"

// Command is one request to change a sale.
type Command interface {
	needs(n *Needs)
	decide(w *WorkingSet) Result
}

// Result is the outcome of one command. If Err is set, the command changed nothing.
type Result struct {
	Order  Order
	Repeat bool // true if the command changed nothing, because the work is already done or is not due yet
	Err    error
}

// RunsAlone reports whether the command must run in a batch that contains no other command.
func RunsAlone(c Command) bool {
	switch c := c.(type) {
	case WithEscrow:
		return RunsAlone(c.Command)
	case Configure:
		return c.Limits != nil // the limits determine which counters the other commands need
	case Serve, ScheduleExpiry, RemoveItem, RemovePool:
		return true
	}
	return false
}

// FirstError returns the first error among the results, or nil if every command succeeded.
func FirstError(results []Result) error {
	for _, r := range results {
		if r.Err != nil {
			return r.Err
		}
	}
	return nil
}

// WorkingSet is the in-memory data for one batch of commands. It is a partial copy of a sale, with only the data that
// the commands need. [WorkingSet.Decide] updates the copy and appends each change to Changes.
type WorkingSet struct {
	Sale      Sale
	Stocks    // the items that the commands use, and all of the sale's pools
	Orders    map[OrderID]Order
	StockKeys map[string]StockChange // earlier stock adjustments, by idempotency key
	Groups    map[Shape]*Group
	// OtherGroups is the number of the sale's groups that are not loaded into the map Groups. A group consists of all
	// waiting orders with the same SKUs and quantities. OtherGroups is set only if the commands may add a group.
	OtherGroups int
	Fronts      map[Shape]GroupFront
	Blocked     map[string]bool // whether each buyer is blocked, by buyer ID
	// BlockedEverywhere is like Blocked, for the buyers who are blocked in all sales.
	BlockedEverywhere map[string]bool
	// Used contains the current value of each counter that the commands may check. If one transaction changes several
	// sales, their working sets share this map. Counted contains the amounts that this sale's commands have added to
	// the counters.
	Used, Counted Counts
	DrawKeys      DrawKeys
	Heartbeat     Heartbeat
	// FirstDeadline is the earliest pay_by among all of the sale's unpaid orders.
	FirstDeadline time.Time
	// GateAhead is the time on the gate's clock minus the time on the database's clock.
	GateAhead time.Duration
	Changes   []Change
	// Damaged lists the orders whose stored data is corrupt, each with the error from reading that data. Only the held
	// units of a corrupt order are known. Any command on a corrupt order fails with that order's error.
	Damaged map[OrderID]error

	now     time.Time          // the database's time, used for payment deadlines
	gateNow time.Time          // the gate's time, used for the sale's start, end and draw
	usage   map[usageKey]int64 // the units that count against buyers' limits; nil if no limit applies
	escrow  Escrow             // the escrow of the command that is running now
	// A new order sometimes waits briefly although enough units are free, so that earlier orders get their units first.
	// Such an order may join the waiting list even if the list is full. The field "overflow" counts the units that
	// these orders need, so that two orders in one batch do not rely on the same free units.
	overflow claims
}

// usageKey identifies a buyer's units of one item. If sku is empty, it identifies the buyer's units of all items.
type usageKey struct{ buyer, sku string }

// NewWorkingSet returns a [WorkingSet] for the sale, with no items or orders loaded yet.
func NewWorkingSet(s Sale) *WorkingSet {
	return &WorkingSet{
		Sale:              s,
		Stocks:            NewStocks(),
		Orders:            map[OrderID]Order{},
		StockKeys:         map[string]StockChange{},
		Groups:            map[Shape]*Group{},
		Fronts:            map[Shape]GroupFront{},
		Blocked:           map[string]bool{},
		BlockedEverywhere: map[string]bool{},
		Used:              Counts{},
		Counted:           Counts{},
		Damaged:           map[OrderID]error{},
	}
}

// Decide runs the commands in order and returns one result for each. Each command sees the changes that the earlier
// commands made.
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
			w.scheduleServing() // the change may have freed units, so schedule a check of the waiting list
			if w.Sale.Totals.Waiting == 0 {
				w.announceDraw()
			}
		}
	}
	return results
}

// damagedOrderError checks whether the command refers to an order whose stored data is corrupt. If so, it returns the
// error from reading that order. Otherwise it returns nil.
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

// put saves c.Order as the next version of the order, and appends c to w.Changes.
//
// It is the only function that updates the counts of orders and of held units. To update the counts, it subtracts the
// old version of the order and adds the new version.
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
	w.countInLimits(&o, sign)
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

// putItem adds or replaces the item, and appends c to the changes.
func (w *WorkingSet) putItem(item Item, c Change) {
	if w.Items[item.SKU] == nil {
		w.Items[item.SKU] = &StockedItem{Rank: w.Sale.Items}
		w.Sale.Items++
	}
	w.Items[item.SKU].Item = item
	c.Item = &item
	w.Changes = append(w.Changes, c)
}

// putPool adds or replaces the pool, and appends c to the changes.
func (w *WorkingSet) putPool(pool Pool, c Change) {
	if w.Pools[pool.Name] == nil {
		w.Pools[pool.Name] = &StockedPool{Rank: w.Sale.Pools}
		w.Sale.Pools++
	}
	w.Pools[pool.Name].Pool = pool
	c.Pool = &pool
	w.Changes = append(w.Changes, c)
}

// putSettings replaces the sale's settings, and appends c to the changes.
func (w *WorkingSet) putSettings(s Settings, c Change) {
	w.Sale.Settings = s
	c.Settings = &s
	w.Changes = append(w.Changes, c)
}
