package audit

import (
	"context"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// maxLag is far longer than a sound gate takes to get an entry.
const maxLag = 10 * time.Second

// checkGate runs when the replay has reached the gate's position.
func (a *audit) checkGate() {
	v, r := a.view, a.replay
	if s := r.settings; !v.StartsAt.Equal(s.StartsAt) || !v.EndsAt.Equal(s.EndsAt) || v.Paused != s.Paused || v.Hidden != s.Hidden || v.Limit != s.LimitPerBuyer {
		a.report("the gate's settings are not the journal's")
	}
	if v.Orders-v.Queued != int64(len(r.orders)) || len(v.Items) != len(r.items) {
		a.report("the gate has %d recorded orders and %d items, but the journal had %d and %d",
			v.Orders-v.Queued, len(v.Items), len(r.orders), len(r.items))
	}
	for sku, item := range r.items {
		if at := v.Items[sku]; !at.Defines(item.Item) || at.Unpaid != item.Unpaid || at.Confirmed != item.Confirmed {
			a.report("the gate's item %q is not the journal's: stock, unpaid and confirmed are %d, %d and %d against %d, %d and %d",
				sku, at.Stock, at.Unpaid, at.Confirmed, item.Stock, item.Unpaid, item.Confirmed)
		}
	}
}

// checkGateOrders compares rows with the gate, in calls small enough not to hold
// up orders. A difference counts only if the gate's position does not explain it.
func (a *audit) checkGateOrders(ctx context.Context, page []ledger.Recorded) error {
	if !a.view.Phase.Whole() {
		return nil
	}
	for rows := range slices.Chunk(page, sale.MaxEntryOrders) {
		ids, buyers := make([]sale.OrderID, len(rows)), make([]string, 0, len(rows))
		for i, row := range rows {
			ids[i] = row.ID
		}
		at, orders, err := a.gate.Orders(ctx, a.slug, ids)
		if err != nil || !at.Phase.Whole() {
			return err
		}
		for i, row := range rows {
			o := orders[i]
			behind := at.Seq < row.Entry
			ahead := at.Seq > a.snapshot.Sale.Head.Seq && o.Version > row.Version
			if !behind && !ahead && a.replay.digest(o) != a.replay.digest(row.Order) {
				a.report("the gate's copy of order %s is not its row", row.ID)
			}
			if o.Status != "" {
				buyers = append(buyers, o.Buyer)
			}
		}
		if slices.Sort(buyers); len(buyers) > 0 {
			if err := a.inspect(ctx, slices.Compact(buyers)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *audit) inspect(ctx context.Context, buyers []string) error {
	faults, err := a.gate.Inspect(ctx, a.slug, buyers)
	for _, fault := range faults {
		a.report("%s", fault)
	}
	return err
}
