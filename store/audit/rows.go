package audit

import (
	"context"
	"maps"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// The recount type contains the totals and counters that the audit computes from the orders' rows.
type recount struct {
	totals sale.Totals
	sale.Stocks
	usage  usage
	limits limitRecount
	groups map[sale.Shape]sale.Group
}

func (r *recount) add(o sale.Order) {
	r.totals.Count(o, 1)
	r.usage.count(o, 1)
	r.Count(o, 1)
	if o.InGroup() {
		shape := o.Lines.Shape()
		group := r.groups[shape]
		if group.Orders == 0 || o.Priority().Before(group.First) {
			group.First = o.Priority()
		}
		group.Orders++
		r.groups[shape] = group
	}
}

// checkRows recomputes all totals and counters from the orders' rows. The results are compared with the stored values
// and with the journal.
func (a *audit) checkRows(ctx context.Context) error {
	counted := recount{
		Stocks: sale.NewStocks(),
		usage:  a.replay.usage.newComparable(),
		limits: limitRecount{counts: sale.Counts{}, identities: map[string]int64{}},
		groups: map[sale.Shape]sale.Group{},
	}
	for _, item := range a.snapshot.Items {
		counted.Items[item.SKU] = &sale.StockedItem{Item: item.Item, Rank: item.Rank}
	}
	for _, pool := range a.snapshot.Pools {
		counted.Pools[pool.Name] = &sale.StockedPool{Pool: pool.Pool, Rank: pool.Rank}
	}
	err := a.snapshot.Scan(ctx, func(page []ledger.RecordedOrder) error {
		for _, o := range page {
			counted.add(o.Order)
			counted.limits.add(&a.snapshot.Sale.Settings, &o.Order)
			a.checkMoney(&o.Order)
			switch {
			case o.Damage != nil:
				a.report("%v", o.Damage)
			case !a.replay.matchesFinalState(o.Order):
				a.report("the row of order %s in MySQL does not match the order's last state in the journal", o.ID)
			}
		}
		return a.checkGateOrders(ctx, page)
	})
	if err != nil {
		return err
	}

	stored, rows := a.snapshot.Sale.Totals, a.snapshot.Rows
	inJournal := int64(len(a.replay.orders))
	if counted.totals != stored || rows != counted.totals.Orders() || rows != inJournal {
		a.report("the sale's stored totals are %+v, but its %d rows of orders add up to %+v, "+
			"and its journal has %d orders",
			stored, rows, counted.totals, inJournal)
	}
	if !counted.usage.equal(a.replay.usage) {
		a.report("the orders' rows and the journal disagree about the buyers' usage of their limits")
	}
	for _, item := range a.snapshot.Items {
		a.checkItem(item, *counted.Items[item.SKU])
	}
	for _, pool := range a.snapshot.Pools {
		a.checkPool(pool, *counted.Pools[pool.Name])
	}
	if err := a.checkLimitCounts(ctx, counted.limits); err != nil {
		return err
	}
	return a.checkGroups(ctx, counted.groups)
}

func (a *audit) checkGroups(ctx context.Context, counted map[sale.Shape]sale.Group) error {
	stored, err := a.snapshot.Groups(ctx)
	if err != nil {
		return err
	}
	agree := maps.EqualFunc(stored, counted, func(stored, counted sale.Group) bool {
		return stored.Orders == counted.Orders && !counted.First.Before(stored.First)
	})
	if !agree {
		a.report("the table waiting_groups does not match the orders on the waiting list")
	}
	return nil
}

func (a *audit) checkItem(stored, counted sale.StockedItem) {
	inJournal := a.replay.Items[stored.SKU]
	switch {
	case counted.Available() < 0 && (inJournal == nil || counted.Available() < inJournal.Available()):
		a.report("item %q is oversold: orders hold %d units, but the stock is %d",
			stored.SKU, counted.Unpaid+counted.Confirmed, stored.Stock)
	case counted.Holds != stored.Holds:
		a.reportHolds("item", stored.SKU, stored.Holds, counted.Holds)
	case inJournal == nil || inJournal.Item != stored.Item:
		a.report("the stock or settings of item %q in MySQL do not match the journal", stored.SKU)
	}
}

func (a *audit) checkPool(stored, counted sale.StockedPool) {
	inJournal := a.replay.Pools[stored.Name]
	switch {
	case counted.Available() < 0 && (inJournal == nil || counted.Available() < inJournal.Available()):
		a.report("pool %q is oversold: orders hold %d units, but the stock is %d",
			stored.Name, counted.Unpaid+counted.Confirmed, stored.Stock)
	case counted != stored:
		a.reportHolds("pool", stored.Name, stored.Holds, counted.Holds)
	case inJournal == nil || inJournal.Pool != stored.Pool:
		a.report("the stock of pool %q in MySQL does not match the journal", stored.Name)
	}
}

func (a *audit) reportHolds(kind, name string, stored, counted sale.Holds) {
	a.report("%s %q counts %d unpaid units, %d confirmed units and %d waiting orders, "+
		"but its orders add up to %d unpaid units, %d confirmed units and %d waiting orders",
		kind, name, stored.Unpaid, stored.Confirmed, stored.Waiting, counted.Unpaid, counted.Confirmed, counted.Waiting)
}

// checkMoney reports an order whose balance or fees are impossible.
func (a *audit) checkMoney(o *sale.Order) {
	if o.Balance != 0 && (o.Status != sale.Confirmed || o.FirstLines == nil) {
		a.report("order %s has a balance of %d, but is not a confirmed order that was changed", o.ID, o.Balance)
	}
	for i, p := range o.Payments {
		if p.Net() < 0 || o.Due(i) < 0 || p.Fee > 0 && o.Status != sale.Cancelled {
			a.report("the payment %q of order %s has impossible refunds or an impossible fee", p.Reference, o.ID)
		}
	}
}
