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

// waitlistPrefix is the slug prefix of the short sales that have a waiting list. These sales are never restocked, so
// the test knows exactly how many units were free at each event.
const waitlistPrefix = "line-"

// openWaitlistSale creates a sale with a waiting list. If n is even, the sale also has a draw. openWaitlistSale then
// sends 30 orders at once.
func (c *crowd) openWaitlistSale(n int) {
	slug, lasts, withWaitlist := fmt.Sprint(waitlistPrefix, n), 25*time.Second, rig.WaitingList
	if n%2 == 0 {
		withWaitlist = rig.DrawIn(8 * time.Second)
	}
	// Faults can delay a draw until its sale has ended, and then no order gets a place. So every second sale with a
	// draw stays open until the draw has been made.
	if n%4 == 0 {
		lasts = 24 * time.Hour
	}
	c.open(slug, lasts, withOverlappingPools, withWaitlist)
	if n%4 == 0 {
		c.operating.Go(func() { c.endAfterDraw(slug) })
	}
	rig.AtOnce(30, func(i int) bool {
		_, accepted := c.enter(rand.New(rand.NewPCG(*seed, uint64(1000*n+i))))
		return accepted
	})
}

// endAfterDraw waits until the sale's draw has been made, and then lets the sale end a few seconds later.
func (c *crowd) endAfterDraw(slug string) {
	rig.Within(c.t, 10*time.Minute, "the draw of "+slug+" has been made", func() bool {
		time.Sleep(500 * time.Millisecond)
		reply, _ := c.retry(func(door *rig.Shop) rig.Reply { return door.Admin.Get("/v1/sales/" + slug) })
		return c.t.Failed() || rig.Decode[wire.Sale](reply).Draw.State == "drawn"
	})
	endsAt := wire.Time(time.Now().Add(10 * time.Second))
	c.clients.noteEnd(slug, endsAt)
	reply, attempts := c.retry(func(door *rig.Shop) rig.Reply {
		return door.Admin.Do("PATCH /v1/sales/"+slug, rig.JSON(wire.SaleChange{EndsAt: &endsAt}))
	})
	// An earlier attempt may have succeeded without a response. The sale can then close before the last attempt.
	if attempts == 1 || reply.Outcome() != string(sale.SaleEnded) {
		reply.Is("200")
	}
}

// enter sends an order with random lines to the newest sale that has a waiting list.
func (c *crowd) enter(r *rand.Rand) (o wire.Order, accepted bool) {
	n := c.requests.Add(1)
	order := wire.NewOrder{Buyer: new(fmt.Sprint("queuer-", n/3)), Lines: randomLines(r), Chances: new(1 + r.Int64N(3))}
	return c.order(c.clients.latestSale(waitlistPrefix), fmt.Sprint(n), order)
}

// waitlistBuyer is a simulated buyer in the sales that have a waiting list. The buyer places orders, and later cancels,
// pays for, changes and polls those orders.
type waitlistBuyer struct {
	*crowd
	random *rand.Rand
	orders []sale.OrderID
}

func (q *waitlistBuyer) step(n int) {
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
		q.followUp(func(door *rig.Shop) rig.Reply { return door.Act(id, "cancel", `{"even_if_confirmed": true}`) })
	case 1:
		q.pay(id, fmt.Sprint("payment-", n))
	case 2:
		q.change(id, randomLines(r))
	default:
		q.followUp(func(door *rig.Shop) rig.Reply { return door.Poll(id) })
	}
}

// A priority value determines an order's position on the waiting list. It uses only fields that a client can see.
type priority struct {
	place     int64
	createdAt string
}

func priorityOf(final wire.Order) priority {
	return priority{place: cmp.Or(final.Place, math.MaxInt64), createdAt: final.CreatedAt}
}

func (s priority) before(other priority) bool {
	return cmp.Or(cmp.Compare(s.place, other.place), cmp.Compare(s.createdAt, other.createdAt)) < 0
}

// checkWaitlistOrder checks that the waiting list was fair. Suppose that order A is ahead of order B on the list, and
// that A could get the units that it asks for. Then B must not get units before A does. The method returns how many
// waiting orders received their units.
func (s *stack) checkWaitlistOrder(histories map[sale.OrderID][]wire.Order) (served int) {
	priorities := map[sale.OrderID]priority{}
	for id, history := range histories {
		priorities[id] = priorityOf(history[len(history)-1])
	}
	held := holdings{stocks: map[stock]int64{}, buyers: map[usage]int64{}}
	states := map[sale.OrderID]wire.Order{}
	waitlists := map[string]map[sale.OrderID]wire.Order{}
	for _, e := range s.receiver.Events() {
		o, before := e.Order, states[e.Order.ID]
		states[o.ID] = o
		if waitlists[o.Sale] == nil {
			waitlists[o.Sale] = map[sale.OrderID]wire.Order{}
		}
		waitlist := waitlists[o.Sale]
		delete(waitlist, o.ID)

		// A late payment or an order change can also take units. Both have a lower priority than every waiting order.
		own := priority{place: math.MaxInt64, createdAt: "last"}
		if before.Status == "" || before.Status == sale.Waiting {
			own = priorityOf(o)
		}
		var servable []wire.Order
		if o.Status.Holds() && e.At < s.clients.sales[o.Sale].EndsAt {
			for other := range maps.Values(waitlist) {
				if priorities[other.ID].before(own) && s.fits(held, other) {
					servable = append(servable, other)
				}
			}
		}
		s.count(held, before, -1)
		s.count(held, o, 1)

		isServed := before.Status == sale.Waiting && o.Status.Holds()
		for _, ahead := range servable {
			if isServed || !s.fits(held, ahead) {
				s.t.Errorf("%+v overtook the waiting order %+v", e, ahead)
			}
		}
		if isServed {
			served++
		}
		if o.Status == sale.Waiting {
			waitlist[o.ID] = o
		}
	}
	if served < 10 {
		s.t.Errorf("only %d waiting orders were served, which is too few to prove anything", served)
	}
	return served
}

func (s *stack) fits(held holdings, o wire.Order) bool {
	wanted := map[stock]int64{}
	for _, line := range o.Lines {
		for _, target := range s.stocksOf(o.Sale, line.SKU) {
			wanted[target] += line.Quantity
			if held.stocks[target]+wanted[target] > s.maxStockAt(target, time.Time{}) {
				return false
			}
		}
	}
	return true
}
