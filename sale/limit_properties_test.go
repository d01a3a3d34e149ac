package sale_test

import (
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

// orderInOtherSale is an order in another sale of the same series.
func orderInOtherSale() sale.Order {
	o := reservation("ann", "other", "s", 1)
	o.Status = sale.Confirmed
	o.Identities = "card=a phone=a"
	return o
}

// addRandomLimits gives some of the sales limits by identity and across a series.
func (l *fakeLedger) addRandomLimits(t *rapid.T) {
	if rapid.Bool().Draw(t, "no limits") {
		return
	}
	limits := sale.Limits{
		{By: "phone", Units: pick[int64](t, "by phone", 4, 2), Series: pick(t, "phone's series", "", "wave")},
		{By: "card", Units: pick[int64](t, "by card", 1, 3), Series: pick(t, "card's series", "wave", "")},
		{By: "buyer", Units: pick[int64](t, "by buyer", 9, 3), Series: "wave"},
	}
	l.do(sale.Configure{Limits: &limits, IdentityKey: "key"})
	other := l.sale.Settings
	other.Slug = "other"
	l.counts.Add(&other, new(orderInOtherSale()), 1)
}

// checkLimits counts the units of each identity from the orders, without using the counters. No count may exceed its
// limit. It then checks that the counters match the orders.
func checkLimits(t *rapid.T, l *fakeLedger) {
	for _, limit := range l.sale.Limits.List() {
		orders := slices.Collect(maps.Values(l.orders))
		if limit.Series != "" {
			orders = append(orders, orderInOtherSale())
		}
		units := map[string]int64{}
		for _, o := range orders {
			for _, identity := range append(strings.Fields(string(o.Identities)), "buyer="+o.Buyer) {
				if o.Status.Counts() && strings.HasPrefix(identity, limit.By+"=") {
					units[identity] += o.Lines.Quantity()
				}
				if units[identity] > limit.Units {
					t.Fatalf("%s has %d units, which exceeds the limit of %v", identity, units[identity], limit)
				}
			}
		}
	}
	want, other := sale.Counts{}, l.sale.Settings
	other.Slug = "other"
	want.Add(&other, new(orderInOtherSale()), 1)
	for _, o := range l.orders {
		want.Add(&l.sale.Settings, &o, 1)
	}
	if !maps.Equal(l.counts, want) {
		t.Fatalf("the counters are %v, but the orders add up to %v", l.counts, want)
	}
}
