package audit

import (
	"hash/maphash"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// The replay type contains a sale's state, which the audit rebuilds by applying the journal entries one by one. It
// stores hashes instead of whole orders and buyer IDs, so a million orders need only some tens of megabytes.
type replay struct {
	report func(format string, args ...any)

	head     sale.Position
	settings sale.Settings
	closed   bool
	sale.Stocks
	lineSets   lineSets
	orders     map[uint64]orderState
	usage      usage
	counts     sale.Counts
	identities map[uint64]sale.Identities // by order; filled only if the sale has limits
	waitlist   waitlist

	draw      sale.Draw
	published publishedDraw
	lastPlace int64 // the rank that the sale's draw most recently gave to an order

	scratch []byte
}

// orderState is a compact form of an order, which saves memory while the audit reads the journal.
type orderState struct {
	digest, metadata           uint32 // a hash of the order without its metadata, and a hash of the metadata
	lineSet                    uint32 // identifies the order's SKUs and quantities (see lineSets)
	waiting, unpaid, confirmed bool
}

// countedStatus returns the order's status if the order counts against its buyer's limits, and "" otherwise.
func (s orderState) countedStatus() sale.Status {
	switch {
	case s.waiting:
		return sale.Waiting
	case s.unpaid:
		return sale.Unpaid
	case s.confirmed:
		return sale.Confirmed
	}
	return ""
}

func newReplay(report func(string, ...any)) *replay {
	return &replay{
		report:     report,
		Stocks:     sale.NewStocks(),
		lineSets:   lineSets{numbers: map[string]uint32{}},
		waitlist:   waitlist{orders: map[uint64]waitingOrder{}, heaps: map[uint32]*priorityHeap{}},
		orders:     map[uint64]orderState{},
		counts:     sale.Counts{},
		identities: map[uint64]sale.Identities{},
		usage:      usage{seed: maphash.MakeSeed(), units: map[uint64]int64{}},
	}
}

// apply applies one journal entry. It checks orders against the stocks and limits that were valid when the entry was
// written. An operator may have lowered those values since then.
func (r *replay) apply(e sale.Entry) {
	if e.Seq != r.head.Seq+1 || e.PreviousToken != r.head.Token {
		r.report("journal entry %d does not follow journal entry %d", e.Seq, r.head.Seq)
	}
	r.head = e.Position
	for i := range e.Changes {
		c := &e.Changes[i]
		switch {
		case c.Settings != nil:
			r.settings = *c.Settings
		case c.Kind == sale.ItemRemoved:
			delete(r.Items, c.Item.SKU)
		case c.Kind == sale.PoolRemoved:
			delete(r.Pools, c.Pool.Name)
		case c.Item != nil:
			r.item(c.Item.SKU).Item = *c.Item
		case c.Draw != nil:
			r.applyDraw(*c.Draw)
		case c.Pool != nil:
			r.pool(c.Pool.Name).Pool = *c.Pool
		case c.Kind == sale.SaleClosed:
			r.closed = true
		case c.Kind.HasOrder():
			r.applyOrder(c, e.At)
		}
	}
	if e.Position == r.published.ListReadAfter {
		r.checkList()
	}
}

func (r *replay) item(sku string) *sale.StockedItem {
	if r.Items[sku] == nil {
		r.Items[sku] = &sale.StockedItem{}
	}
	return r.Items[sku]
}

func (r *replay) pool(name string) *sale.StockedPool {
	if r.Pools[name] == nil {
		r.Pools[name] = &sale.StockedPool{}
	}
	return r.Pools[name]
}

func (r *replay) applyOrder(c *sale.Change, at time.Time) {
	o := c.Order
	key := maphash.String(r.usage.seed, string(o.ID))
	last := r.orders[key]
	next := r.stateOf(o)
	if c.KeepsMetadata {
		next.metadata = last.metadata
	}
	r.orders[key] = next

	before := sale.Order{Buyer: o.Buyer, Status: last.countedStatus()}
	if before.Status != "" {
		before.Lines = r.lineSets.lines[last.lineSet]
	}
	var servable []sale.Lines
	// Convert the time to the gate's clock, because that clock decides when a sale ends.
	at = at.Add(time.Duration(c.GateAhead) * time.Millisecond)
	switch {
	case last.waiting:
		r.checkPlace(key, o)
		if o.Status.Holds() {
			r.checkServed(o, at)
		}
	case o.Status.Holds() && c.Previous == 0:
		servable = r.servableAhead(o.Priority(), at)
	case o.Status.Holds() && (before.Status == "" || last.lineSet != next.lineSet):
		servable = r.servableAhead(sale.LastPriority(), at)
	}
	if last.waiting || next.waiting {
		r.waitlist.put(key, next.lineSet, o)
	}
	r.Count(before, -1)
	r.Count(o, 1)
	r.usage.count(before, -1)
	r.usage.count(o, 1)
	r.countInLimits(key, before, o)
	r.checkNotOvertaken(o, servable)
	if o.Status.Counts() {
		r.checkLimits(o, before.Lines)
	}
	if o.Status.Holds() {
		r.checkStocks(o, before)
	}
}

// checkLimits reports a problem if a change to an order makes the buyer exceed a limit. Limits are checked only if the
// order's quantity has increased. Without an increase, exceeding a limit is valid, because an operator may have lowered
// the limit.
func (r *replay) checkLimits(o sale.Order, before sale.Lines) {
	overLimit := o.Lines.Quantity() > before.Quantity() && exceeds(r.usage.of(o.Buyer, ""), r.settings.LimitPerBuyer)
	for _, line := range o.Lines {
		rises := line.Quantity > before.Of(line.SKU).Quantity
		overLimit = overLimit || rises && exceeds(r.usage.of(o.Buyer, line.SKU), r.item(line.SKU).LimitPerBuyer)
	}
	if overLimit {
		r.report("order %s made its buyer exceed a limit in journal entry %d", o.ID, r.head.Seq)
	}
}

// checkStocks reports a problem if a change to an order oversells an item or a pool. It checks only the stocks from
// which the order takes more units than before. Other stocks may be short of units for a valid reason: an operator may
// have lowered them.
func (r *replay) checkStocks(o, before sale.Order) {
	if !before.Status.Holds() {
		before.Lines = nil
	}
	poolRises := map[string]int64{}
	for _, line := range before.Lines {
		for name := range r.item(line.SKU).Pools.All() {
			poolRises[name] -= line.Quantity
		}
	}
	for _, line := range o.Lines {
		item := r.item(line.SKU)
		if item.SKU == "" || item.Available() < 0 && line.Quantity > before.Lines.Of(line.SKU).Quantity {
			r.report("order %s oversold item %q in journal entry %d", o.ID, line.SKU, r.head.Seq)
		}
		for name := range item.Pools.All() {
			poolRises[name] += line.Quantity
		}
	}
	for name, rise := range poolRises {
		if rise > 0 && r.pool(name).Available() < 0 {
			r.report("order %s oversold pool %q in journal entry %d", o.ID, name, r.head.Seq)
		}
	}
}

func exceeds(units, limit int64) bool { return limit > 0 && units > limit }

func (r *replay) stateOf(o sale.Order) orderState {
	s := orderState{
		metadata:  uint32(maphash.String(r.usage.seed, string(o.Metadata))),
		lineSet:   r.lineSets.numberOf(o.Lines),
		waiting:   o.Status == sale.Waiting,
		unpaid:    o.Status == sale.Unpaid,
		confirmed: o.Status == sale.Confirmed,
	}
	o.Metadata = ""
	r.scratch = codec.AppendOrder(r.scratch[:0], o)
	s.digest = uint32(maphash.Bytes(r.usage.seed, r.scratch))
	return s
}

// matchesFinalState reports whether o is equal to the last state of that order in the journal.
func (r *replay) matchesFinalState(o sale.Order) bool {
	last, ok := r.orders[maphash.String(r.usage.seed, string(o.ID))]
	return ok && last == r.stateOf(o)
}
