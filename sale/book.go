package sale

import "time"

// Command is one request to change a sale.
type Command interface {
	needs(n *Needs)
	decide(b *Book) Result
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

// Book is the part of a sale that one batch touches. [Book.Decide] moves it to
// its new state and lists the changes.
type Book struct {
	Sale        Sale
	Stocks      // of the pools, all
	Orders      map[OrderID]Order
	StockKeys   map[string]StockChange
	Groups      map[Shape]*Group
	OtherGroups int // how many the sale has beside those, if the batch may add one
	Fronts      map[Shape]Front
	Blocked     map[string]bool // by buyer
	DrawKeys    DrawKeys
	Pulse       Pulse
	// FirstDeadline is the earliest pay_by among all of the sale's unpaid orders.
	FirstDeadline time.Time
	// GateAhead is by how much the gate's clock is ahead of the database's clock.
	GateAhead time.Duration
	Changes   []Change
	// Damaged has the orders of which only the hold could be read. A command that names one gets its error.
	Damaged map[OrderID]error

	now      time.Time         // by the database's clock, which decides payment deadlines
	gateNow  time.Time         // by the gate's clock, which decides the sale's start, end and draw
	usage    map[holding]int64 // nil if no limit applies
	escrow   Escrow            // of the command that is being decided
	overflow claims            // of the orders that have joined a full waiting list in this batch
}

// holding keys a buyer's units of one item or, with no SKU, of all.
type holding struct{ buyer, sku string }

// NewBook returns a book with none of the sale's items or orders in it.
func NewBook(s Sale) *Book {
	return &Book{
		Sale:      s,
		Stocks:    NewStocks(),
		Orders:    map[OrderID]Order{},
		StockKeys: map[string]StockChange{},
		Groups:    map[Shape]*Group{},
		Fronts:    map[Shape]Front{},
		Blocked:   map[string]bool{},
		Damaged:   map[OrderID]error{},
	}
}

// Decide runs the commands in order, each seeing the effects of those before.
func (b *Book) Decide(now time.Time, commands []Command) []Result {
	b.now = Instant(now)
	b.gateNow = Instant(now.Add(b.GateAhead))
	b.overflow = claims{}
	b.Changes = make([]Change, 0, len(commands))
	b.usage = nil
	if NeedsOf(commands).ChecksLimits(b) {
		b.usage = make(map[holding]int64, 2*len(commands))
		for _, o := range b.Orders {
			b.countUsage(o, 1)
		}
	}
	results := make([]Result, len(commands))
	for i, c := range commands {
		if err := b.damageTo(c); err != nil {
			results[i].Err = err
			continue
		}
		before := len(b.Changes)
		results[i] = c.decide(b)
		if _, serves := c.(Serve); !serves && len(b.Changes) > before {
			b.scheduleServing() // any change may let a waiting order fit
		}
	}
	return results
}

// damageTo returns the error of a damaged order that the command names, or nil.
func (b *Book) damageTo(c Command) error {
	if len(b.Damaged) == 0 {
		return nil
	}
	for _, id := range NeedsOf([]Command{c}).Orders {
		if err := b.Damaged[id]; err != nil {
			return err
		}
	}
	return nil
}

// put makes the change's order the next version of that order. Every counter
// moves here and nowhere else: the old state is taken out and the new put in.
func (b *Book) put(c Change) Result {
	if b.Sale.Totals.Waiting > 0 && c.Order.Status.Holds() {
		c.GateAhead = b.gateNow.Sub(b.now).Milliseconds()
	}
	old, existed := b.Orders[c.Order.ID]
	if existed {
		b.count(old, -1)
	}
	c.Order.Version++
	o := c.Order
	b.count(o, 1)
	b.noteDeadline(o)
	b.Orders[o.ID] = o
	if o.Metadata != "" && o.Metadata == old.Metadata {
		c.KeepsMetadata = true
		c.Order.Metadata = ""
	}
	b.Changes = append(b.Changes, c)
	return Result{Order: o}
}

func (b *Book) count(o Order, sign int64) {
	b.Sale.Totals.Count(o, sign)
	b.Count(o, sign)
	b.countInGroup(o, sign)
	b.countUsage(o, sign)
}

func (b *Book) countUsage(o Order, sign int64) {
	if b.usage == nil || !o.Status.Counts() {
		return
	}
	for _, line := range o.Lines {
		b.usage[holding{buyer: o.Buyer}] += sign * line.Quantity
		b.usage[holding{buyer: o.Buyer, sku: line.SKU}] += sign * line.Quantity
	}
}

// putItem stores the item's new definition.
func (b *Book) putItem(item Item, c Change) {
	if b.Items[item.SKU] == nil {
		b.Items[item.SKU] = &Stocked{Rank: b.Sale.Items}
		b.Sale.Items++
	}
	b.Items[item.SKU].Item = item
	c.Item = &item
	b.Changes = append(b.Changes, c)
}

// putPool stores the pool's new definition.
func (b *Book) putPool(pool Pool, c Change) {
	if b.Pools[pool.Name] == nil {
		b.Pools[pool.Name] = &StockedPool{Rank: b.Sale.Pools}
		b.Sale.Pools++
	}
	b.Pools[pool.Name].Pool = pool
	c.Pool = &pool
	b.Changes = append(b.Changes, c)
}

// putSettings stores the sale's new settings.
func (b *Book) putSettings(s Settings, c Change) {
	b.Sale.Settings = s
	c.Settings = &s
	b.Changes = append(b.Changes, c)
}
