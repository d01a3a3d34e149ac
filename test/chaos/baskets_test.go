package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// basketSlug is the slug of a sale in which an order can have several lines. The sale has three items and two pools
// (shared stocks). One item is in both pools.
const basketSlug = "gig"

func withOverlappingPools(s *wire.NewSale) {
	s.MaxLines = new(int64(3))
	s.LimitPerBuyer = 5
	s.Pools = []wire.NewPool{{Name: "hall", Stock: firstStock}, {Name: "stalls", Stock: firstStock / 2}}
	s.Items = []wire.NewItem{
		{SKU: "adult", Price: 6000, Stock: 10_000, Pools: []string{"hall"}},
		{SKU: "child", Price: 2000, Stock: 10_000, Pools: []string{"hall", "stalls"}, LimitPerBuyer: 3},
		{SKU: "guest", Price: 1000, Stock: 10_000, Pools: []string{"stalls"}},
	}
}

// restockPools adds units to a pool (a stock that several items share). Calls alternate between two pools.
func (c *crowd) restockPools(n int) {
	c.restock(stock{slug: basketSlug, pool: []string{"hall", "stalls"}[n%2]}, n)
}

func randomLines(r *rand.Rand) (lines []wire.NewLine) {
	skus := []string{"adult", "child", "guest"}
	for _, i := range r.Perm(len(skus))[:1+r.IntN(len(skus))] {
		lines = append(lines, wire.NewLine{SKU: skus[i], Quantity: new(1 + r.Int64N(2))})
	}
	return lines
}

// shopForABasket places an order that has random lines and some metadata. In most cases, it then changes the order.
func (c *crowd) shopForABasket(r *rand.Rand) {
	n := c.requests.Add(1)
	buyer := fmt.Sprint("family-", n/3)
	order := wire.NewOrder{Buyer: &buyer, Lines: randomLines(r), Metadata: wire.Texts{"cart": new(fmt.Sprint(n))}}
	o, accepted := c.order(basketSlug, fmt.Sprint(n), order)
	if !accepted {
		return
	}
	switch r.IntN(6) {
	case 0:
		c.change(o.ID, randomLines(r))
	case 1:
		c.change(o.ID, randomLines(r))
		c.pay(o.ID, "first")
	case 2:
		c.pay(o.ID, "first")
		if changed, ok := c.change(o.ID, randomLines(r)); ok && changed.Total > o.Total {
			c.reportPayment(o.ID, wire.NewPayment{Reference: "top-up", Amount: new(changed.Total - o.Total)})
		}
	case 3:
		c.change(o.ID, randomLines(r))
		c.followUp(func(door *rig.Shop) rig.Reply { return door.Act(o.ID, "cancel", "") })
	case 4:
		c.followUp(func(door *rig.Shop) rig.Reply {
			return door.Backend.Do("PATCH /v1/orders/"+string(o.ID), `{"metadata": {"cart": "another"}}`)
		})
	default: // the buyer abandons the order
	}
}

// The method "change" tries to replace an order's lines, and reports whether the lines were replaced.
func (c *crowd) change(id sale.OrderID, lines []wire.NewLine) (wire.Order, bool) {
	poll, _ := c.retry(func(door *rig.Shop) rig.Reply {
		return door.Backend.Get("/v1/orders/"+string(id), "Prefer: wait=2")
	})
	if poll.Status != http.StatusOK {
		return wire.Order{}, false
	}
	body := rig.JSON(wire.LinesChange{Lines: lines, Version: poll.Order().Version})
	return c.followUp(func(door *rig.Shop) rig.Reply { return door.Act(id, "change", body) })
}

// checkMetadata checks the metadata in every version of one order. The order starts with the metadata from the order
// request. The test may later replace the metadata. After that, the original metadata must never come back.
func (s *stack) checkMetadata(history []wire.Order) {
	const replaced = `{"cart":"another"}`
	want := s.clients.sent[history[0].ID].Metadata
	for _, o := range history {
		if o.Metadata == replaced {
			want = replaced
		}
		if o.Metadata != want {
			s.t.Errorf("%+v should have the metadata %s", o, want)
		}
	}
}
