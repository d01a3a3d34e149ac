package audit

import (
	"context"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// maxLag is how long a journal entry may be missing from the gate before the audit reports it. A gate normally applies
// a journal entry in much less time.
const maxLag = 10 * time.Second

// checkGateAt runs for each journal entry e. If e is the gate's last applied entry, checkGateAt compares the gate with
// the state computed from the journal. It also reports a problem if the gate is more than maxLag behind the journal.
func (a *audit) checkGateAt(e sale.Entry) {
	if !a.view.Phase.Complete() {
		return
	}
	age := a.viewedAt.Sub(e.At)
	if e.Seq == a.view.Seq+1 && age > maxLag {
		a.report("the gate has not applied journal entry %d, which is %v old; check that a worker is running",
			e.Seq, age.Round(time.Second))
	}
	if e.Position == a.view.Position {
		a.reachedGate = true
		a.compareGateWithReplay()
	}
}

func (a *audit) compareGateWithReplay() {
	v, r := a.view, a.replay
	if !v.HasSettings(r.settings) {
		a.report("the sale's settings in the gate do not match the settings in the journal")
	}
	recorded := v.Orders - v.Queued
	if recorded != int64(len(r.orders)) || len(v.Items) != len(r.Items) {
		a.report("the gate has %d recorded orders and %d items, but the journal has %d orders and %d items",
			recorded, len(v.Items), len(r.orders), len(r.Items))
	}
	for sku, item := range r.Items {
		inGate := v.Items[sku]
		if !inGate.HasTermsOf(item.Item) || inGate.Unpaid != item.Unpaid || inGate.Confirmed != item.Confirmed {
			a.report("the gate's item %q does not match the journal: "+
				"its stock, unpaid and confirmed units are %d, %d and %d in the gate, and %d, %d and %d in the journal",
				sku, inGate.Stock, inGate.Unpaid, inGate.Confirmed, item.Stock, item.Unpaid, item.Confirmed)
		}
		if inGate.Waiting < item.Waiting || inGate.Waiting > item.Waiting+v.Queued {
			a.report("the gate counts %d waiting orders for item %q, but the journal has %d",
				inGate.Waiting, sku, item.Waiting)
		}
	}
	for name, pool := range r.Pools {
		inGate := v.Pools[name].Units
		inGate.Queued = 0
		if v.Queued > 0 {
			// Do not compare the number of waiting orders. The gate's number includes orders that are not recorded yet,
			// but the journal's number does not.
			inGate.Waiting = pool.Waiting
		}
		if inGate != pool.Units() {
			a.report("the gate's pool %q does not match the journal: the gate has %+v, and the journal has %+v",
				name, inGate, pool.Units())
		}
	}
}

// checkGateOrders compares orders in the ledger with the same orders in the gate. The gate is read in small chunks,
// because a large read would block Redis and delay new orders.
func (a *audit) checkGateOrders(ctx context.Context, page []ledger.RecordedOrder) error {
	if !a.view.Phase.Complete() {
		return nil
	}
	for rows := range slices.Chunk(page, sale.MaxEntryOrders) {
		if err := a.compareGateWithRows(ctx, rows); err != nil {
			return err
		}
	}
	return nil
}

// compareGateWithRows reports each order that differs between the gate and the ledger. A difference is ignored if the
// only cause is that the gate's data is older or newer than the database snapshot.
func (a *audit) compareGateWithRows(ctx context.Context, rows []ledger.RecordedOrder) error {
	ids := make([]sale.OrderID, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	inGate, copies, err := a.gate.Orders(ctx, a.slug, ids)
	if err != nil || !inGate.Phase.Complete() {
		return err
	}
	var buyers []string
	for i, row := range rows {
		found := copies[i]
		behind := inGate.Seq < row.Entry
		ahead := inGate.Seq > a.snapshot.Sale.Head.Seq && found.Version > row.Version
		switch {
		case found.Damage != nil:
			a.report("%v", found.Damage)
		case !behind && !ahead && a.replay.stateOf(found.Order) != a.replay.stateOf(row.Order):
			a.report("the gate's copy of order %s does not match the order's row in MySQL", row.ID)
		}
		if found.Status != "" {
			buyers = append(buyers, found.Buyer)
		}
	}
	if len(buyers) == 0 {
		return nil
	}
	slices.Sort(buyers)
	return a.inspect(ctx, slices.Compact(buyers))
}

// inspect runs the gate's own consistency check. For each given buyer, the gate compares the buyer's counters with the
// buyer's orders. If no buyers are given, the gate checks the orders that are not recorded yet.
func (a *audit) inspect(ctx context.Context, buyers []string) error {
	if !a.view.Phase.Complete() {
		return nil
	}
	faults, err := a.gate.Inspect(ctx, a.slug, buyers)
	for _, fault := range faults {
		a.report("%s", fault)
	}
	return err
}
