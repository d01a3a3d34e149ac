package chaos_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// linePrefix begins the slugs of short sales of baskets that have a line. They are never restocked, so the judge
// knows exactly what was free at each event.
const linePrefix = "line-"

// openLine opens a sale with a draw, or every other time one with only a waiting list. Some come at once.
func (c *crowd) openLine(n int) {
	line := rig.WaitingList
	if n%2 == 0 {
		line = rig.DrawIn(8 * time.Second)
	}
	c.open(fmt.Sprint(linePrefix, n), 25*time.Second, withOverlappingPools, line)
	rig.AtOnce(30, func(i int) bool {
		_, accepted := c.enter(rand.New(rand.NewPCG(*seed, uint64(1000*n+i))))
		return accepted
	})
}

// enter orders a basket in the latest sale with a line.
func (c *crowd) enter(r *rand.Rand) (o wire.Order, accepted bool) {
	n := c.requests.Add(1)
	order := wire.NewOrder{Buyer: new(fmt.Sprint("queuer-", n/3)), Lines: drawLines(r), Chances: new(1 + r.Int64N(3))}
	return c.order(c.told.latestSale(linePrefix), fmt.Sprint(n), order)
}

// queuer makes orders in the sales with a line, and comes back to its earlier ones.
type queuer struct {
	*crowd
	random *rand.Rand
	orders []sale.OrderID
}

func (q *queuer) step(n int) {
	r := q.random
	if n%2 == 0 || len(q.orders) == 0 {
		if o, accepted := q.enter(r); accepted {
			q.orders = append(q.orders[max(0, len(q.orders)-20):], o.ID)
		}
		return
	}
	id := pick(r, q.orders)
	switch r.IntN(4) {
	case 0:
		q.follow(func(door *rig.Shop) rig.Reply { return door.Act(id, "cancel", `{"even_if_confirmed": true}`) })
	case 1:
		q.pay(id, fmt.Sprint("payment-", n))
	case 2:
		q.change(id, drawLines(r))
	default:
		q.follow(func(door *rig.Shop) rig.Reply { return door.Poll(id) })
	}
}

// standing is where an order stands in the line, as far as a client can tell.
type standing struct {
	place     int64
	createdAt string
}

func standingOf(final wire.Order) standing {
	return standing{place: cmp.Or(final.Place, math.MaxInt64), createdAt: final.CreatedAt}
}

func (s standing) before(other standing) bool {
	return cmp.Or(cmp.Compare(s.place, other.place), cmp.Compare(s.createdAt, other.createdAt)) < 0
}

// judgeTurns checks P7 after every event, and returns how many waiting orders were served.
func (s *stack) judgeTurns(histories map[sale.OrderID][]wire.Order) (served int) {
	standings := map[sale.OrderID]standing{}
	for id, history := range histories {
		standings[id] = standingOf(history[len(history)-1])
	}
	held := holdings{stocks: map[stock]int64{}, buyers: map[usage]int64{}}
	states := map[sale.OrderID]wire.Order{}
	lines := map[string]map[sale.OrderID]wire.Order{}
	for _, e := range s.receiver.Events() {
		o, before := e.Order, states[e.Order.ID]
		states[o.ID] = o
		if lines[o.Sale] == nil {
			lines[o.Sale] = map[sale.OrderID]wire.Order{}
		}
		line := lines[o.Sale]
		delete(line, o.ID)

		own := standing{place: math.MaxInt64, createdAt: "last"} // of a late payment or a change
		if before.Status == "" || before.Status == sale.Waiting {
			own = standingOf(o)
		}
		var fitted []wire.Order
		if o.Status.Holds() && e.At < s.told.sales[o.Sale].EndsAt {
			for other := range maps.Values(line) {
				if standings[other.ID].before(own) && s.fits(held, other) {
					fitted = append(fitted, other)
				}
			}
		}
		s.count(held, before, -1)
		s.count(held, o, 1)

		isServed := before.Status == sale.Waiting && o.Status.Holds()
		for _, ahead := range fitted {
			if isServed || !s.fits(held, ahead) {
				s.t.Errorf("P7: %+v went before %+v", e, ahead)
			}
		}
		if isServed {
			served++
		}
		if o.Status == sale.Waiting {
			line[o.ID] = o
		}
	}
	if served < 10 {
		s.t.Errorf("only %d waiting orders were served, which shows too little", served)
	}
	return served
}

func (s *stack) fits(held holdings, o wire.Order) bool {
	wanted := map[stock]int64{}
	for _, line := range o.Lines {
		for _, of := range s.stocksOf(o.Sale, line.SKU) {
			wanted[of] += line.Quantity
			if held.stocks[of]+wanted[of] > s.unitsAt(of, time.Time{}) {
				return false
			}
		}
	}
	return true
}
