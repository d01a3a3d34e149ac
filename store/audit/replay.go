package audit

import (
	"hash/maphash"
	"maps"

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
	items    map[string]*sale.Stocked
	orders   map[uint64]state
	usage    usage
	scratch  []byte
}

// state is what the replay keeps of an order.
type state struct {
	digest            uint32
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
		items:  map[string]*sale.Stocked{},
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
		case c.Kind == sale.SaleClosed:
			r.closed = true
		case c.Kind.OfOrder():
			r.put(c.Order)
		}
	}
}

func (r *replay) item(sku string) *sale.Stocked {
	if r.items[sku] == nil {
		r.items[sku] = &sale.Stocked{}
	}
	return r.items[sku]
}

func (r *replay) put(o sale.Order) {
	key := maphash.String(r.usage.seed, string(o.ID))
	before := o
	before.Status = r.orders[key].holdingStatus()
	r.orders[key] = state{digest: r.digest(o), unpaid: o.Status == sale.Unpaid, confirmed: o.Status == sale.Confirmed}
	if o.Status == sale.Failed {
		return
	}
	item := r.item(o.SKU)
	item.Count(before, -1)
	item.Count(o, 1)
	r.usage.count(before, -1)
	inSale, ofItem := r.usage.count(o, 1)
	if !o.Status.Holds() || before.Status.Holds() {
		return
	}
	if item.Available() < 0 {
		r.report("order %s oversold item %q in entry %d", o.ID, o.SKU, r.head.Seq)
	}
	if exceeds(inSale, r.settings.LimitPerBuyer) || exceeds(ofItem, item.LimitPerBuyer) {
		r.report("order %s took its buyer past a limit in entry %d", o.ID, r.head.Seq)
	}
}

func exceeds(units, limit int64) bool { return limit > 0 && units > limit }

func (r *replay) digest(o sale.Order) uint32 {
	r.scratch = codec.AppendOrder(r.scratch[:0], o)
	return uint32(maphash.Bytes(r.usage.seed, r.scratch))
}

// endsWith reports whether the journal leaves the order just so.
func (r *replay) endsWith(o sale.Order) bool {
	last, ok := r.orders[maphash.String(r.usage.seed, string(o.ID))]
	return ok && last.digest == r.digest(o)
}

// usage is the units that each buyer holds, in all and of each item.
type usage struct {
	seed  maphash.Seed
	units map[uint64]int64
}

// blank returns an empty usage that can be compared with this one.
func (u usage) blank() usage { return usage{seed: u.seed, units: map[uint64]int64{}} }

func (u usage) count(o sale.Order, sign int64) (inSale, ofItem int64) {
	if !o.Status.Holds() {
		return 0, 0
	}
	add := func(sku string) int64 {
		key := maphash.Comparable(u.seed, [2]string{o.Buyer, sku})
		u.units[key] += sign * o.Quantity
		if u.units[key] == 0 {
			delete(u.units, key)
		}
		return u.units[key]
	}
	return add(""), add(o.SKU)
}

func (u usage) equal(other usage) bool { return maps.Equal(u.units, other.units) }
