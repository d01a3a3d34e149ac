package audit

import (
	"hash/maphash"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// replay is a sale as its journal has it. It keeps hashes in place of orders and
// buyers, so that a million of them take some tens of megabytes.
type replay struct {
	report func(format string, args ...any)

	head     sale.Position
	settings sale.Settings
	closed   bool
	sale.Stocks
	holds   holds
	orders  map[uint64]state
	usage   usage
	scratch []byte
}

// state is what the replay keeps of an order.
type state struct {
	digest, metadata  uint32 // hashes of all but its metadata, and of that
	hold              uint32 // the number of its lines
	unpaid, confirmed bool
}

// holdingStatus returns the order's status if that holds units, and otherwise none.
func (s state) holdingStatus() sale.Status {
	switch {
	case s.unpaid:
		return sale.Unpaid
	case s.confirmed:
		return sale.Confirmed
	}
	return ""
}

func newReplay(report func(string, ...any)) *replay {
	return &replay{
		report: report,
		Stocks: sale.NewStocks(),
		holds:  holds{numbers: map[string]uint32{}},
		orders: map[uint64]state{},
		usage:  usage{seed: maphash.MakeSeed(), units: map[uint64]int64{}},
	}
}

// apply checks stock and limits as they stood at the entry. They may have been
// lowered since.
func (r *replay) apply(e sale.Entry) {
	if e.Seq != r.head.Seq+1 || e.Follows != r.head.Token {
		r.report("journal entry %d does not follow entry %d", e.Seq, r.head.Seq)
	}
	r.head = e.Position
	for i := range e.Changes {
		c := &e.Changes[i]
		switch {
		case c.Settings != nil:
			r.settings = *c.Settings
		case c.Item != nil:
			r.item(c.Item.SKU).Item = *c.Item
		case c.Pool != nil:
			r.pool(c.Pool.Name).Pool = *c.Pool
		case c.Kind == sale.SaleClosed:
			r.closed = true
		case c.Kind.OfOrder():
			r.put(c)
		}
	}
}

func (r *replay) item(sku string) *sale.Stocked {
	if r.Items[sku] == nil {
		r.Items[sku] = &sale.Stocked{}
	}
	return r.Items[sku]
}

func (r *replay) pool(name string) *sale.StockedPool {
	if r.Pools[name] == nil {
		r.Pools[name] = &sale.StockedPool{}
	}
	return r.Pools[name]
}

func (r *replay) put(c *sale.Change) {
	o := c.Order
	key := maphash.String(r.usage.seed, string(o.ID))
	last := r.orders[key]
	next := r.stateOf(o)
	if c.KeepsMetadata {
		next.metadata = last.metadata
	}
	r.orders[key] = next

	before := sale.Order{Buyer: o.Buyer, Status: last.holdingStatus()}
	if before.Status != "" {
		before.Lines = r.holds.lines[last.hold]
	}
	r.Count(before, -1)
	r.Count(o, 1)
	r.usage.count(before, -1)
	r.usage.count(o, 1)
	if o.Status.Holds() {
		r.checkRises(o, before.Lines)
	}
}

// checkRises checks the stocks and limits of which an order has just taken more.
func (r *replay) checkRises(o sale.Order, before sale.Lines) {
	pastALimit := o.Lines.Quantity() > before.Quantity() && exceeds(r.usage.of(o.Buyer, ""), r.settings.LimitPerBuyer)
	for _, line := range o.Lines {
		if line.Quantity <= before.Of(line.SKU).Quantity {
			continue
		}
		item := r.item(line.SKU)
		pastALimit = pastALimit || exceeds(r.usage.of(o.Buyer, line.SKU), item.LimitPerBuyer)
		if item.SKU == "" || item.Available() < 0 {
			r.report("order %s oversold item %q in entry %d", o.ID, line.SKU, r.head.Seq)
		}
		for name := range item.Pools.All() {
			if r.pool(name).Available() < 0 {
				r.report("order %s oversold pool %q in entry %d", o.ID, name, r.head.Seq)
			}
		}
	}
	if pastALimit {
		r.report("order %s took its buyer past a limit in entry %d", o.ID, r.head.Seq)
	}
}

func exceeds(units, limit int64) bool { return limit > 0 && units > limit }

func (r *replay) stateOf(o sale.Order) state {
	s := state{
		metadata:  uint32(maphash.String(r.usage.seed, string(o.Metadata))),
		hold:      r.holds.numberOf(o.Lines),
		unpaid:    o.Status == sale.Unpaid,
		confirmed: o.Status == sale.Confirmed,
	}
	o.Metadata = ""
	r.scratch = codec.AppendOrder(r.scratch[:0], o)
	s.digest = uint32(maphash.Bytes(r.usage.seed, r.scratch))
	return s
}

// endsWith reports whether the journal leaves the order just so.
func (r *replay) endsWith(o sale.Order) bool {
	last, ok := r.orders[maphash.String(r.usage.seed, string(o.ID))]
	return ok && last == r.stateOf(o)
}
