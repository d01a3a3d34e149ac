package audit

import (
	"context"
	"maps"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// recount is what the orders' rows come to.
type recount struct {
	totals sale.Totals
	sale.Stocks
	usage  usage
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

// checkRows recounts everything from the orders' rows.
func (a *audit) checkRows(ctx context.Context) error {
	counted := recount{Stocks: sale.NewStocks(), usage: a.replay.usage.newComparable(), groups: map[sale.Shape]sale.Group{}}
	for _, item := range a.snapshot.Items {
		counted.Items[item.SKU] = &sale.StockedItem{Item: item.Item, Rank: item.Rank}
	}
	for _, pool := range a.snapshot.Pools {
		counted.Pools[pool.Name] = &sale.StockedPool{Pool: pool.Pool, Rank: pool.Rank}
	}
	err := a.snapshot.Scan(ctx, func(page []ledger.RecordedOrder) error {
		for _, o := range page {
			counted.add(o.Order)
			switch {
			case o.Damage != nil:
				a.report("%v", o.Damage)
			case !a.replay.matchesFinalState(o.Order):
				a.report("the row of order %s is not as the journal has it", o.ID)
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
		a.report("the sale's totals are %+v, but its %d rows come to %+v, and its journal has %d orders",
			stored, rows, counted.totals, inJournal)
	}
	if !counted.usage.equal(a.replay.usage) {
		a.report("buyers' usage by the rows is not their usage by the journal")
	}
	for _, item := range a.snapshot.Items {
		a.checkItem(item, *counted.Items[item.SKU])
	}
	for _, pool := range a.snapshot.Pools {
		a.checkPool(pool, *counted.Pools[pool.Name])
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
		a.report("the groups of the line are not those of its waiting orders")
	}
	return nil
}

func (a *audit) checkItem(stored, counted sale.StockedItem) {
	inJournal := a.replay.Items[stored.SKU]
	switch {
	case counted.Available() < 0 && (inJournal == nil || counted.Available() < inJournal.Available()):
		a.report("item %q is oversold: orders hold %d of a stock of %d",
			stored.SKU, counted.Unpaid+counted.Confirmed, stored.Stock)
	case counted.Holds != stored.Holds:
		a.reportHolds("item", stored.SKU, stored.Holds, counted.Holds)
	case inJournal == nil || inJournal.Item != stored.Item:
		a.report("item %q has a stock or terms that the journal does not give it", stored.SKU)
	}
}

func (a *audit) checkPool(stored, counted sale.StockedPool) {
	inJournal := a.replay.Pools[stored.Name]
	switch {
	case counted.Available() < 0 && (inJournal == nil || counted.Available() < inJournal.Available()):
		a.report("pool %q is oversold: orders hold %d of a stock of %d",
			stored.Name, counted.Unpaid+counted.Confirmed, stored.Stock)
	case counted != stored:
		a.reportHolds("pool", stored.Name, stored.Holds, counted.Holds)
	case inJournal == nil || inJournal.Pool != stored.Pool:
		a.report("pool %q has a stock that the journal does not give it", stored.Name)
	}
}

func (a *audit) reportHolds(kind, name string, stored, counted sale.Holds) {
	a.report("%s %q counts %d unpaid and %d confirmed with %d waiting, but its orders hold %d and %d with %d",
		kind, name, stored.Unpaid, stored.Confirmed, stored.Waiting, counted.Unpaid, counted.Confirmed, counted.Waiting)
}
