package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// Two sales form a series. In the series, each phone may have two units, and each card may pay for one unit.
const (
	seriesPrefix  = "series-"
	seriesSales   = 2
	unitsPerPhone = 2
)

func (c *crowd) openSeries() {
	for i := range seriesSales {
		limits := rig.Limits(
			wire.Limit{By: "phone", Units: unitsPerPhone, Series: "chaos", Required: true},
			wire.Limit{By: "card", Units: 1, Series: "chaos"},
		)
		c.open(
			fmt.Sprint(seriesPrefix, i),
			24*time.Hour,
			limits,
			func(s *wire.NewSale) { s.Items[0].Stock = sale.MaxStock },
		)
	}
}

// shopInSeries orders with a new account. Many accounts share a phone, and the buyer's ID starts with that phone. A
// payment's reference is the card that was used.
func (c *crowd) shopInSeries(r *rand.Rand) {
	n := c.requests.Add(1)
	phone := fmt.Sprint("phone-", c.seriesOrders.Add(1)/8)
	order := wire.NewOrder{
		Buyer:      new(fmt.Sprint(phone, "/", n)),
		SKU:        "shoe",
		Identities: rig.Identities("phone", phone),
	}
	o, accepted := c.order(fmt.Sprint(seriesPrefix, r.IntN(seriesSales)), "k", order)
	if !accepted {
		return
	}
	card := "card-of-" + phone
	switch r.IntN(8) {
	case 0:
		c.followUp(func(door *rig.Shop) rig.Reply { return door.Act(o.ID, "cancel", "") })
	case 1:
		sleepBetween(r, 2*time.Second, 3*time.Second) // pay after the order has expired
		fallthrough
	case 2, 3, 4, 5:
		c.reportPayment(o.ID, wire.NewPayment{Reference: card, Identities: rig.Identities("card", card)})
	default: // the buyer abandons the order
	}
}

// watchPhones checks that no phone has too many units right now. One SQL statement sees both sales at the same moment.
func (c *crowd) watchPhones(int) {
	const query = `SELECT SUBSTRING_INDEX(buyer, '/', 1) FROM orders
		WHERE sale_id IN (SELECT id FROM sales WHERE slug LIKE 'series-%') AND status IN ('unpaid', 'confirmed')
		GROUP BY 1 HAVING SUM(quantity) > ?`
	var phones []string
	if c.stores.DB.SelectContext(c.t.Context(), &phones, query, unitsPerPhone) == nil {
		c.phoneChecks.Add(1)
	}
	if len(phones) > 0 {
		c.t.Errorf("these phones have exceeded the limit of the series: %v", phones)
	}
}

// checkSeries checks that no card has paid for two orders, and returns a summary.
func (c *crowd) checkSeries(histories map[sale.OrderID][]wire.Order) string {
	paidBy := map[string]sale.OrderID{}
	var failed, refunded int
	for id, history := range histories {
		o := history[len(history)-1]
		if !strings.HasPrefix(o.Sale, seriesPrefix) {
			continue
		}
		if o.Reason == sale.LimitReached {
			failed++
		}
		for _, p := range o.Payments {
			switch {
			case p.Reason == "limit":
				refunded++
			case p.Status != sale.Applied:
			case paidBy[p.Reference] != "":
				c.t.Errorf("%s has paid for both %s and %s", p.Reference, id, paidBy[p.Reference])
			default:
				paidBy[p.Reference] = id
			}
		}
	}
	summary := fmt.Sprintf("%d orders and %d payments were stopped by the limits of a series", failed, refunded)
	if failed < 5 || refunded < 2 || c.phoneChecks.Load() < 10 {
		c.t.Errorf("too little happened to prove anything: %s, and the phones were checked %d times",
			summary, c.phoneChecks.Load())
	}
	return summary
}
