package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

const (
	firstStock   = 20
	saleLimit    = 3
	itemLimit    = 2
	restockUnits = 3
	shortPrefix  = "short-"
)

// A crowd simulates the buyers and the operator. It uses several sales that stay open for the whole test, and a series
// of short sales that close during the test.
type crowd struct {
	*stack
	requests atomic.Int64
	stuck    stuckSale
	feed     feedReader

	seriesOrders, phoneChecks atomic.Int64
	// The field "operating" tracks the operator's work that must finish even after the buyers have stopped.
	operating sync.WaitGroup
}

func newCrowd(s *stack) *crowd {
	c := &crowd{stack: s, feed: feedReader{bySale: map[string][]string{}}}
	c.openSeries()
	c.open(rig.Slug, 24*time.Hour)
	c.open(punctualSlug, 24*time.Hour, rig.Grace(4))
	c.open(basketSlug, 24*time.Hour, withOverlappingPools)
	c.open(lateSlug, 24*time.Hour, rig.Window(1), rig.Limit(1), func(s *wire.NewSale) { s.Items[0].Stock = 6 })
	c.openStuckSale()
	c.openWaitlistSale(0)
	return c
}

// start runs the simulated buyers and operator in the background until ctx ends.
func (c *crowd) start(ctx context.Context, running *sync.WaitGroup) {
	repeat := func(every time.Duration, step func(n int)) {
		running.Go(func() {
			for n := 0; ctx.Err() == nil && !c.t.Failed(); n++ {
				step(n)
				select {
				case <-time.After(every):
				case <-ctx.Done():
				}
			}
		})
	}
	for i := range 24 {
		r := rand.New(rand.NewPCG(*seed, uint64(100+i)))
		repeat(100*time.Millisecond, func(int) { c.shop(r) })
	}
	for i := range 8 {
		r := rand.New(rand.NewPCG(*seed, uint64(200+i)))
		repeat(100*time.Millisecond, func(int) { c.shopForABasket(r) })
	}
	for i := range 6 {
		q := &waitlistBuyer{crowd: c, random: rand.New(rand.NewPCG(*seed, uint64(300+i)))}
		repeat(100*time.Millisecond, q.step)
	}
	repeat(15*time.Second, func(n int) {
		if n > 0 {
			c.openWaitlistSale(n)
		}
	})
	for range 6 {
		repeat(100*time.Millisecond, func(int) { c.payInTime() })
	}
	for i := range 12 {
		r := rand.New(rand.NewPCG(*seed, uint64(400+i)))
		repeat(50*time.Millisecond, func(int) { c.payLate(r) })
	}
	for i := range 6 {
		r := rand.New(rand.NewPCG(*seed, uint64(600+i)))
		repeat(150*time.Millisecond, func(int) { c.shopInSeries(r) })
	}
	repeat(500*time.Millisecond, c.watchPhones)
	repeat(200*time.Millisecond, c.followFeed)
	repeat(250*time.Millisecond, c.cutStock)
	repeat(500*time.Millisecond, c.newRecounter())
	repeat(12*time.Second, c.openShort)
	repeat(40*time.Second, c.burst)
	repeat(400*time.Millisecond, func(n int) { c.restock(stock{slug: rig.Slug, sku: "shoe"}, n) })
	repeat(300*time.Millisecond, c.restockPools)
}

func (s stock) path() string {
	if s.pool != "" {
		return "/v1/sales/" + s.slug + "/pools/" + s.pool + "/stock"
	}
	return "/v1/sales/" + s.slug + "/items/" + s.sku + "/stock"
}

func (c *crowd) changeStock(target stock, delta int, key string) rig.Reply {
	reply, _ := c.retry(func(door *rig.Shop) rig.Reply {
		return door.Admin.Do("POST "+target.path(), fmt.Sprintf(`{"delta": %d}`, delta), "Idempotency-Key: "+key)
	})
	return reply
}

// restock adds a few units to a stock. It uses n as the idempotency key.
func (c *crowd) restock(target stock, n int) {
	c.clients.noteRestock(target, restockUnits)
	c.changeStock(target, restockUnits, fmt.Sprint(n)).Is("200")
}

// cutStock removes one unit from a stock, if a unit is free. It alternates between the item "shoe" and the pool "hall".
func (c *crowd) cutStock(n int) {
	target := []stock{{slug: rig.Slug, sku: "shoe"}, {slug: basketSlug, pool: "hall"}}[n%2]
	if reply := c.changeStock(target, -1, fmt.Sprint("cut-", n)); reply.Outcome() != string(sale.StockInUse) {
		reply.Is("200")
		c.clients.noteRestock(target, -1)
	}
}

// newRecounter returns a function that sets the stock of the item "sock" to a random number. The new stock is often
// lower than the number of units that are already held by orders.
func (c *crowd) newRecounter() func(int) {
	target, r := stock{slug: rig.Slug, sku: "sock"}, rand.New(rand.NewPCG(*seed, 500))
	units := int64(firstStock)
	return func(int) {
		delta := max(-units, r.Int64N(14)-5)
		units += delta
		c.clients.noteRestock(target, max(0, delta))
		reply, attempts := c.retry(func(door *rig.Shop) rig.Reply {
			return door.Admin.Do("PUT "+target.path(), fmt.Sprintf(`{"stock": %d}`, units))
		})
		reply.Is("200")
		c.clients.noteRestock(target, min(0, delta))
		// If the request was retried, a door may still be processing an earlier attempt. Wait until that attempt has
		// ended. Otherwise the attempt could overwrite the next stock change.
		if attempts > 1 {
			time.Sleep(timing.Commit)
		}
	}
}

// retry sends a request to randomly chosen doors until it gets a response other than 503.
func (c *crowd) retry(send func(door *rig.Shop) rig.Reply) (reply rig.Reply, attempts int) {
	const limit = 3 * time.Minute
	outcomes := map[string]int{}
	for start := time.Now(); time.Since(start) < limit; time.Sleep(150 * time.Millisecond) {
		attempts++
		reply = send(c.doors[rand.N(len(c.doors))].Shop)
		if reply.Status != 0 && reply.Status != http.StatusServiceUnavailable {
			return reply, attempts
		}
		outcomes[fmt.Sprint(reply.Status, " ", reply.Body[:min(len(reply.Body), 200)])]++
	}
	c.t.Fatalf("%s had no definite answer for %v: %v", reply.Route, limit, outcomes)
	return reply, attempts
}

// open creates a sale of shoes and socks.
func (c *crowd) open(slug string, lasts time.Duration, changes ...func(*wire.NewSale)) {
	definition := rig.NewSale(firstStock, rig.Window(2), rig.Limit(saleLimit), func(s *wire.NewSale) {
		s.Slug = slug
		s.EndsAt = wire.Time(time.Now().Add(lasts))
		s.Items[0].LimitPerBuyer = itemLimit
		s.Items = append(s.Items, wire.NewItem{SKU: "sock", Price: 500, Stock: firstStock})
	})
	for _, change := range changes {
		change(&definition)
	}
	reply, _ := c.retry(func(door *rig.Shop) rig.Reply {
		return door.Admin.Do("POST /v1/sales", rig.JSON(definition))
	})
	c.clients.noteSale(definition, rig.Decode[wire.Sale](reply).Draw)
}

// openShort creates a sale that lasts ten seconds. If n%3 is 1, the sale has no payment window. If n%3 is 2, the sale
// has an early-access period, in which only some buyers may order.
func (c *crowd) openShort(n int) {
	c.open(fmt.Sprint(shortPrefix, n), 10*time.Second, func(s *wire.NewSale) {
		switch n % 3 {
		case 1:
			s.PaymentWindow = 0
		case 2:
			s.EarlyStartsAt = s.StartsAt
			s.StartsAt = wire.Time(time.Now().Add(4 * time.Second))
		}
	})
}

// The method "shop" places one order, and then takes a random action such as paying or cancelling. Only one of the
// random actions repeats the order request. Repeats must be rare, because a repeat would recreate an order that
// Doorbuster had lost. The test would then miss the loss.
func (c *crowd) shop(r *rand.Rand) {
	n := c.requests.Add(1)
	slug := rig.Slug
	if r.IntN(4) == 0 {
		slug = c.clients.latestSale(shortPrefix)
	}
	buyer := fmt.Sprint("buyer-", n/3)
	key := fmt.Sprint(n)
	sku := pick(r, []string{"shoe", "shoe", "shoe", "sock"})
	order := wire.NewOrder{Buyer: &buyer, SKU: sku, Quantity: new(1 + r.Int64N(2))}
	order.Early = new(n%2 == 0)
	o, accepted := c.order(slug, key, order)
	if !accepted {
		return
	}
	id := o.ID

	switch r.IntN(13) {
	case 0:
		c.followUp(func(door *rig.Shop) rig.Reply { return door.Backend.Order(slug, key, rig.JSON(order)) })
	case 1:
		c.followUp(func(door *rig.Shop) rig.Reply {
			return door.Backend.Get("/v1/orders/"+string(id), "Prefer: wait=2")
		})
	case 2, 3:
		c.followUp(func(door *rig.Shop) rig.Reply { return door.Act(id, "cancel", "") })
	case 4:
		c.pay(id, "first")
		c.pay(id, "first")
		c.pay(id, "second")
		c.followUp(func(door *rig.Shop) rig.Reply { return door.Act(id, "cancel", `{"even_if_confirmed": true}`) })
	case 5:
		time.Sleep(time.Duration(1500+r.IntN(1500)) * time.Millisecond) // pay at about the time when the order expires
		c.pay(id, "first")
	case 6, 7:
		c.pay(id, "first")
	case 8:
		c.payInParts(id, o.Total)
	case 9:
		c.reportPayment(id, wire.NewPayment{Reference: "too little", Amount: new(int64(100))})
	case 10:
		c.pay(id, "first")
		c.refund(id, "first")
		c.refund(id, "first")
	default: // the buyer abandons the order
	}
}

// The method "order" sends an order request, and retries until the order is accepted or refused.
func (c *crowd) order(slug, key string, order wire.NewOrder) (o wire.Order, accepted bool) {
	request := rig.Must(order.Request())(c.t)
	request.ID = sale.NewOrderID(slug, *order.Buyer, key)
	c.clients.noteSent(request)
	body := rig.JSON(order)
	reply, attempts := c.retry(func(door *rig.Shop) rig.Reply { return door.Backend.Order(slug, key, body) })
	if reply.Status == http.StatusConflict {
		// If there were several attempts, a door may have accepted an earlier attempt whose response was lost. So a
		// refusal proves that the order was never accepted only if there was just one attempt.
		if attempts == 1 {
			c.clients.noteRefused(request.ID)
		}
		return o, false
	}
	c.clients.noteState(reply.Order())
	return reply.Order(), true
}

// followUp sends a request about an accepted order. It returns done=false if the request was refused or the order was
// not found. An order can be missing just after Redis has lost its data.
func (c *crowd) followUp(send func(*rig.Shop) rig.Reply) (o wire.Order, done bool) {
	reply, _ := c.retry(send)
	if reply.Status == http.StatusConflict || reply.Outcome() == "order_not_found" {
		return o, false
	}
	c.clients.noteState(reply.Order())
	return reply.Order(), true
}
