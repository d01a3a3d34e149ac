//go:build upgrade

package upgrade_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/release"
	"doorbuster/test/rig"
)

// The type "crowd" simulates buyers, who send orders to the doors that are currently running. A few buyers also pay,
// and then poll their order. The type keeps two lists of order IDs: the accepted orders and the paid orders.
type crowd struct {
	t     *testing.T
	doors [2]atomic.Pointer[rig.Shop]
	sent  atomic.Int64

	mu       sync.Mutex
	accepted []string
	paid     []string
}

// retry sends a request to randomly chosen doors until it gets a response other than 503.
func (c *crowd) retry(send func(door *rig.Shop) rig.Reply) (reply rig.Reply) {
	rig.Within(c.t, 2*time.Minute, "a request has a definite answer", func() bool {
		reply = send(c.doors[rand.N(2)].Load())
		return reply.Status != 0 && reply.Status != http.StatusServiceUnavailable
	})
	return reply
}

func (c *crowd) shop() {
	n := c.sent.Add(1)
	request := wire.NewOrder{Buyer: new(fmt.Sprint("buyer-", n)), SKU: "shoe"}
	reply := c.retry(func(door *rig.Shop) rig.Reply { return door.OrderWith("k", request) })
	var o wire.Order
	if reply.Status/100 != 2 || json.Unmarshal([]byte(reply.Body), &o) != nil {
		c.t.Errorf("an order got the response %d %s", reply.Status, reply.Body)
		return
	}
	c.note(&c.accepted, o.ID)
	// The test must notice if an accepted order is never recorded. A later request, such as a payment, could cause the
	// order to be recorded and so hide the problem. That is why only a few buyers send another request.
	switch n % 50 {
	case 0:
		c.retry(func(door *rig.Shop) rig.Reply { return door.Pay(o.ID, "a") }).Is("200")
		c.note(&c.paid, o.ID)
		c.retry(func(door *rig.Shop) rig.Reply { return door.Poll(o.ID) }).Is("200").Has(`{"price_minor": 10000}`)
	case 1:
		page := c.retry(func(door *rig.Shop) rig.Reply { return door.Anyone.Get("/v1/sales/kicks") })
		page.Is("200").Has(`{"state": "open", "items": [{"availability": "in_stock"}]}`)
	}
}

func (c *crowd) note(list *[]string, id sale.OrderID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*list = append(*list, string(id))
}

// awaitMore waits until the given number of additional orders has been accepted.
func (c *crowd) awaitMore(orders int) {
	count := func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return len(c.accepted)
	}
	target := count() + orders
	rig.Eventually(c.t, "more orders are accepted", func() bool { return count() >= target || c.t.Failed() })
}

func TestARunningReleaseIsReplacedOneProcessAtATime(t *testing.T) {
	rig.NeedServers(t)
	released := rig.Must(release.Build(t.Context(), t.TempDir()))(t)
	for name, sequence := range map[string][]string{
		"workers first": {"worker", "worker", "api", "api"},
		"doors first":   {"api", "api", "worker", "worker"},
		"alternating":   {"worker", "api", "worker", "api"},
	} {
		t.Run(name, func(t *testing.T) { replace(t, released, sequence) })
	}
}

func replace(t *testing.T, released string, sequence []string) {
	stores, receiver := rig.NewStores(t), rig.NewReceiver(t)
	stores.LimitedUser()
	old := map[string][]rig.Process{}
	for _, command := range sequence {
		p := stores.LaunchBinary(released, command, receiver.Env()...)
		rig.Check(t, p.Ready(t.Context()))
		old[command] = append(old[command], p)
	}
	c := &crowd{t: t}
	c.doors[0].Store(old["api"][0].Shop)
	c.doors[1].Store(old["api"][1].Shop)
	definition := rig.NewSale(1_000_000, rig.Window(600), rig.Limit(1))
	old["api"][0].Admin.Do("POST /v1/sales", rig.JSON(definition)).Is("201")

	ctx, stop := context.WithCancel(t.Context())
	var shopping sync.WaitGroup
	defer shopping.Wait()
	defer stop()
	for range 64 {
		shopping.Go(func() {
			for ctx.Err() == nil && !t.Failed() {
				c.shop()
			}
		})
	}
	c.awaitMore(2000)
	for _, command := range sequence {
		next := stores.Run(command, receiver.Env()...)
		time.Sleep(2 * time.Second) // let the two releases run side by side
		last := len(old[command]) - 1
		if command == "api" {
			c.doors[last].Store(next.Shop)
		}
		rig.Check(t, old[command][last].Doorbuster.Stop())
		old[command] = old[command][:last]
	}
	c.awaitMore(2000)
	stop()
	shopping.Wait()
	c.verify(c.doors[0].Load(), receiver)
}

func (c *crowd) verify(shop *rig.Shop, receiver *rig.Receiver) {
	t := c.t
	totals := shop.AwaitEmptyBacklog().Totals
	idsOf := func(query string) (ids []string) {
		rig.Check(t, shop.DB.SelectContext(t.Context(), &ids, query))
		return ids
	}
	stored := idsOf(`SELECT id FROM orders WHERE sku = 'shoe' AND quantity = 1 AND price_minor = 10000`)
	rig.Equal(t, "orders that were lost", len(rig.Missing(c.accepted, stored)), 0)
	rig.Equal(t, "orders in all", totals.Orders(), int64(len(c.accepted)))
	confirmed := idsOf(`SELECT id FROM orders WHERE status = 'confirmed'`)
	rig.Equal(t, "payments that were lost", len(rig.Missing(c.paid, confirmed)), 0)
	rig.Equal(t, "takings", totals.TakingsMinor, sale.SumOf(10000*int64(len(c.paid))))
	rig.Equal(t, "available", shop.Available(), 1_000_000-int64(len(c.accepted)))
	rig.Equal(t, "audit", shop.Audit(), "")
	events := len(c.accepted) + len(c.paid)
	rig.Eventually(t, "every event has arrived", func() bool { return len(receiver.Events()) == events })
	t.Logf("%d orders and %d payments", len(c.accepted), len(c.paid))
}
