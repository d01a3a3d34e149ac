package audit

import (
	"context"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// maxLag is far longer than a gate takes to get an entry, if all is well.
const maxLag = 10 * time.Second

// checkGateAt runs after each entry of the replay.
func (a *audit) checkGateAt(e sale.Entry) {
	if !a.view.Phase.Complete() {
		return
	}
	age := a.viewedAt.Sub(e.At)
	if e.Seq == a.view.Seq+1 && age > maxLag {
		a.report("the gate lacks entry %d, which is %v old; is a worker running?", e.Seq, age.Round(time.Second))
	}
	if e.Position == a.view.Position {
		a.reachedGate = true
		a.compareGateWithReplay()
	}
}

func (a *audit) compareGateWithReplay() {
	v, r := a.view, a.replay
	if !v.HasSettings(r.settings) {
		a.report("the gate's settings are not the journal's")
	}
	recorded := v.Orders - v.Queued
	if recorded != int64(len(r.orders)) || len(v.Items) != len(r.Items) {
		a.report("the gate has %d recorded orders and %d items, but the journal had %d and %d",
			recorded, len(v.Items), len(r.orders), len(r.Items))
	}
	for sku, item := range r.Items {
		inGate := v.Items[sku]
		if !inGate.HasTermsOf(item.Item) || inGate.Unpaid != item.Unpaid || inGate.Confirmed != item.Confirmed {
			a.report("the gate's item %q is not the journal's: "+
				"stock, unpaid and confirmed are %d, %d and %d against %d, %d and %d",
				sku, inGate.Stock, inGate.Unpaid, inGate.Confirmed, item.Stock, item.Unpaid, item.Confirmed)
		}
		if inGate.Waiting < item.Waiting || inGate.Waiting > item.Waiting+v.Queued {
			a.report("the gate has %d waiting for item %q, but the journal had %d", inGate.Waiting, sku, item.Waiting)
		}
	}
	for name, pool := range r.Pools {
		at := v.Pools[name].Units
		at.Queued = 0
		if v.Queued > 0 {
			at.Waiting = pool.Waiting // the gate counts those that are joining too
		}
		if at != pool.Units() {
			a.report("the gate's pool %q is not the journal's: it has %+v against %+v", name, at, pool.Units())
		}
	}
}

// checkGateOrders compares rows with the gate, in calls small enough not to hold up orders.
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

// compareGateWithRows reports a difference only if the gate's position does not explain it.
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
			a.report("the gate's copy of order %s is not its row", row.ID)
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

// inspect has the gate check these buyers' usage or, given none, its pending orders.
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
