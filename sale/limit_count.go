package sale

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
)

// Counter identifies one count of units: the units of one identity, in one sale or in one series of sales.
//
// All counters of a sale or a series start with the same [CounterPrefix]. So the database stores these counters next to
// each other, and a new sale does not have to read the pages of old sales.
type Counter [16]byte

// CounterPrefix is the start of a [Counter].
type CounterPrefix [4]byte

// The method "scope" returns a name for the set of sales in which the limit counts.
func (s *Settings) scope(limit Limit) string {
	if limit.Series == "" || s.Rehearsal {
		return s.Slug + "/" + limit.Series
	}
	return "/" + limit.Series
}

// CounterPrefix returns the prefix of the limit's counters.
func (s *Settings) CounterPrefix(limit Limit) (prefix CounterPrefix) {
	binary.BigEndian.PutUint32(prefix[:], crc32.ChecksumIEEE([]byte(s.scope(limit))))
	return prefix
}

func (s *Settings) counter(limit Limit, identity string) (c Counter) {
	prefix, digest := s.CounterPrefix(limit), hash(s.scope(limit), identity)
	copy(c[copy(c[:], prefix[:]):], digest[:])
	return c
}

// The method "counters" yields the counters for a buyer and a set of identities, each with its limit. If the buyer is
// empty, the limits by buyer are skipped.
func (s *Settings) counters(buyer string, identities Identities) iter.Seq2[Counter, Limit] {
	return func(yield func(Counter, Limit) bool) {
		for _, limit := range s.Limits.List() {
			if limit.By == BuyerIdentity && buyer != "" && !yield(s.counter(limit, "="+buyer), limit) {
				return
			}
			for identity := range identities.All() {
				if hasName(identity, limit.By) && !yield(s.counter(limit, identity), limit) {
					return
				}
			}
		}
	}
}

// Counters yields the counters in which the order's units count, each with its limit. An order that has ended or has
// been erased counts nowhere.
func (s *Settings) Counters(o *Order) iter.Seq2[Counter, Limit] {
	if !o.Status.Counts() {
		return s.counters("", "")
	}
	return s.counters(o.countedBuyer(), o.Identities)
}

// countedBuyer returns the buyer's ID, or "" if the buyer has been erased.
func (o *Order) countedBuyer() string {
	if o.buyerIsErased() {
		return ""
	}
	return o.Buyer
}

// Counts maps counters to numbers of units.
type Counts map[Counter]int64

// Add adds the order's units to the order's counters if sign is 1. If sign is -1, Add subtracts the units.
func (c Counts) Add(s *Settings, o *Order, sign int64) {
	for counter := range s.Counters(o) {
		c[counter] += sign * o.Lines.Quantity()
	}
}

func (w *WorkingSet) countInLimits(o *Order, sign int64) {
	if !w.Sale.Limits.Any() {
		return
	}
	for counter := range w.Sale.Counters(o) {
		w.Used[counter] += sign * o.Lines.Quantity()
		w.Counted[counter] += sign * o.Lines.Quantity()
	}
}

// checkCounters returns an error if adding the units to the counters of a buyer and a set of identities would exceed
// one of the sale's [Limits].
func (w *WorkingSet) checkCounters(buyer string, identities Identities, units int64) *Error {
	if units <= 0 || !w.Sale.Limits.Any() {
		return nil
	}
	for counter, limit := range w.Sale.counters(buyer, identities) {
		if w.Used[counter]+units > limit.Units {
			return limit.Exceeded()
		}
	}
	return nil
}

// Counters returns the counters that the commands may check, and that must be loaded into w.Used. Before the call,
// w.Orders must contain the orders that the commands need.
func (n Needs) Counters(w *WorkingSet) (counters []Counter) {
	if !w.Sale.Limits.Any() {
		return nil
	}
	add := func(buyer string, identities Identities) {
		for counter := range w.Sale.counters(buyer, identities) {
			counters = append(counters, counter)
		}
	}
	for _, r := range n.reservations {
		add(r.buyer, r.identities)
	}
	for _, c := range n.changes {
		add(w.Orders[c.ID].Buyer, w.Orders[c.ID].Identities)
	}
	for _, c := range n.payments {
		add("", c.Identities)
		// An unpaid order can expire earlier in the same batch. The command that expires an order needs the heartbeat.
		if o := w.Orders[c.ID]; o.Status == Expired || n.Heartbeat {
			add(o.Buyer, o.Identities)
		}
	}
	return counters
}
