package audit

import (
	"context"
	"maps"
	"slices"

	"doorbuster/sale"
	"doorbuster/store/gate"
)

// countInLimits updates the counters after a change to an order, and reports a problem if the change has exceeded one
// of the sale's limits. The journal shows only this sale's part of a series, so only that part is checked.
//
// The argument "before" is the order's previous state, which lacks the order's ID and identities.
func (r *replay) countInLimits(key uint64, before, o sale.Order) {
	if !r.settings.Limits.Any() {
		return
	}
	before.ID, before.Identities = o.ID, r.identities[key]
	r.identities[key] = o.Identities
	added := sale.Counts{}
	added.Add(&r.settings, &before, -1)
	added.Add(&r.settings, &o, 1)
	for counter, units := range added {
		r.counts[counter] += units
	}
	for counter, limit := range r.settings.Counters(&o) {
		if added[counter] > 0 && r.counts[counter] > limit.Units {
			r.report("order %s exceeded the limit of %v in journal entry %d", o.ID, limit, r.head.Seq)
		}
	}
}

// limitRecount contains the counts for the sale's limits that the audit computes from the orders' rows.
type limitRecount struct {
	counts     sale.Counts
	identities map[string]int64 // the gate's form of the counts
}

func (r limitRecount) add(s *sale.Settings, o *sale.Order) {
	if !s.Limits.Any() || !o.Status.Counts() {
		return
	}
	r.counts.Add(s, o, 1)
	for identity := range o.Identities.All() {
		r.identities[identity] += o.Lines.Quantity()
	}
}

func (a *audit) checkLimitCounts(ctx context.Context, counted limitRecount) error {
	stored, err := a.snapshot.Counts(ctx)
	if err != nil {
		return err
	}
	if !maps.Equal(stored, counted.counts) {
		a.report(
			"the table limit_counts does not match the sale's orders: the table has %d counters, and the orders %d",
			len(stored),
			len(counted.counts),
		)
	}
	if !a.view.Phase.Complete() {
		return nil
	}

	for identities := range slices.Chunk(slices.Collect(maps.Keys(counted.identities)), gate.MaxBatch) {
		inGate, err := a.gate.IdentityCounts(ctx, a.slug, identities)
		// The counts can be compared only while the gate has the same orders as the database snapshot.
		if err != nil || inGate.Seq != a.snapshot.Sale.Head.Seq || inGate.Queued > 0 {
			return err
		}
		agree := inGate.Identities == int64(len(counted.identities))
		for i, identity := range identities {
			agree = agree && inGate.Units[i] == counted.identities[identity]
		}
		if !agree {
			a.report("the gate's counts for the limits by identity do not match the sale's orders")
			return nil
		}
	}
	return nil
}
