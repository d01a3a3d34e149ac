package rig

import (
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

// Slug is that of the sale which [Shop.Open] creates.
const Slug = "kicks"

// Shop is one Doorbuster, as its callers reach it.
type Shop struct {
	*Stores
	Admin, Backend, Anyone Caller
	Stop                   func()
}

// Option changes how a shop is started.
type Option func(*app.Config)

// NoWorker leaves orders queued.
func NoWorker(c *app.Config) { c.Worker = nil }

// NewShop starts a door, an admin listener and a worker on new stores.
func NewShop(t testing.TB, options ...Option) *Shop {
	t.Helper()
	return NewStores(t).Start(options...)
}

// Start starts a door, an admin listener and a worker inside the test's process.
func (s *Stores) Start(options ...Option) *Shop {
	s.t.Helper()
	config := app.Config{
		Stores: s.Stores, Ledger: s.embeddedLedger(), Log: Log(s.t), Version: "test", Worker: &app.Worker{},
		Admin: app.Admin{AdminListen: "127.0.0.1:0", AdminKey: servers.AdminKey, ViewerKey: servers.ViewerKey},
		Door:  &app.Door{Listen: "127.0.0.1:0", APIKey: servers.APIKey, Tokens: app.Tokens{JWTSecret: servers.JWTSecret}, MaxQueued: 100_000},
	}
	for _, option := range options {
		option(&config)
	}
	running := Must(app.Start(s.t.Context(), config))(s.t)
	shop := s.shop(running.DoorURL(), running.AdminURL())
	shop.Stop = sync.OnceFunc(running.Stop)
	s.t.Cleanup(shop.Stop)
	return shop
}

func (s *Stores) shop(doorURL, adminURL string) *Shop {
	return &Shop{
		Stores: s, Admin: Caller{s.t, adminURL, servers.AdminKey},
		Backend: Caller{s.t, doorURL, servers.APIKey}, Anyone: Caller{T: s.t, URL: doorURL},
	}
}

// Process is a shop that runs as a process of its own.
type Process struct {
	*Shop
	*servers.Doorbuster
}

// Binary returns the product as make test has built it.
func Binary(t testing.TB) string {
	t.Helper()
	NeedServers(t)
	return os.Getenv("DOORBUSTER_TEST_BINARY")
}

// Launch starts "serve", "api" or "worker", without waiting for it.
func (s *Stores) Launch(command string, env ...string) Process {
	s.t.Helper()
	d := Must(servers.Installation{
		Binary: Binary(s.t), Dir: s.t.TempDir(), DSN: s.MySQLDSN, RedisURL: s.RedisURL,
		Env: []string{"DOORBUSTER_REDIS_MODE=" + string(s.RedisMode), "GORACE=atexit_sleep_ms=0"},
	}.Launch(command, env...))(s.t)
	s.t.Cleanup(func() {
		d.Kill()
		output := d.Output()
		if strings.Contains(output, "DATA RACE") || strings.Contains(output, "panic") {
			s.t.Errorf("%s has a fault", command)
		}
		if s.t.Failed() {
			s.t.Logf("%s said:\n%s", command, output[max(0, len(output)-6000):])
		}
	})
	return Process{s.shop(d.DoorURL, d.AdminURL), d}
}

// Run starts "serve", "api" or "worker", and waits until it is ready.
func (s *Stores) Run(command string, env ...string) Process {
	s.t.Helper()
	p := s.Launch(command, env...)
	Check(s.t, p.Ready(s.t.Context()))
	return p
}

// Token returns a buyer's token.
func Token(buyer string) string {
	return client.Signer{Secret: servers.JWTSecret, Lifetime: time.Hour}.Token(buyer)
}

// Buyer returns a caller with that buyer's token.
func (s *Shop) Buyer(name string) Caller { return Caller{s.t, s.Backend.URL, Token(name)} }

// NewSale defines an open sale of one item, "shoe" at 100.00, with no limit and
// no payment window.
func NewSale(stock int64, changes ...func(*wire.NewSale)) wire.NewSale {
	definition := wire.NewSale{
		Slug: Slug, Currency: "EUR", StartsAt: wire.Time(time.Now().Add(-time.Hour)), EndsAt: wire.Time(time.Now().Add(time.Hour)),
		Items: []wire.NewItem{{SKU: "shoe", Price: 10000, Stock: stock}},
	}
	for _, change := range changes {
		change(&definition)
	}
	return definition
}

// Limit gives a sale a limit for each buyer.
func Limit(units int64) func(*wire.NewSale) { return func(s *wire.NewSale) { s.LimitPerBuyer = units } }

// Window gives a sale a payment window, with no grace.
func Window(seconds int64) func(*wire.NewSale) {
	return func(s *wire.NewSale) { s.PaymentWindow, s.PaymentGrace = seconds, new(int64(0)) }
}

// Open creates the sale that [NewSale] defines.
func (s *Shop) Open(stock int64, changes ...func(*wire.NewSale)) wire.Sale {
	s.t.Helper()
	return Decode[wire.Sale](s.Admin.Do("POST /v1/sales", JSON(NewSale(stock, changes...))).Is("201"))
}

// Sale reads the sale as an operator sees it.
func (s *Shop) Sale() wire.Sale {
	s.t.Helper()
	return Decode[wire.Sale](s.Admin.Get("/v1/sales/" + Slug))
}

// Available returns the units of the first item that the gate has on sale.
func (s *Shop) Available() int64 {
	s.t.Helper()
	return s.Sale().Items[0].Available
}

// Order orders one shoe for the buyer, under a new key.
func (s *Shop) Order(buyer string) Reply {
	s.t.Helper()
	return s.OrderWith(rand.Text(), wire.NewOrder{Buyer: &buyer, SKU: "shoe"})
}

// OrderWith sends an order as the backend.
func (s *Shop) OrderWith(key string, order wire.NewOrder) Reply {
	s.t.Helper()
	return s.Backend.Do("POST /v1/sales/"+Slug+"/orders", JSON(order), "Idempotency-Key: "+key)
}

// Poll reads an order.
func (s *Shop) Poll(id sale.OrderID) Reply {
	s.t.Helper()
	return s.Backend.Get("/v1/orders/" + string(id))
}

// Await waits until an order has the status.
func (s *Shop) Await(id sale.OrderID, status sale.Status) (o wire.Order) {
	s.t.Helper()
	Eventually(s.t, "the order is "+string(status), func() bool {
		if reply := s.Poll(id); reply.Outcome() == "200" {
			o = reply.Order()
		}
		return o.Status == status
	})
	return o
}

// Buy orders one shoe for the buyer, and waits until the order is recorded.
func (s *Shop) Buy(buyer string) (o wire.Order) {
	s.t.Helper()
	o = s.Order(buyer).Is("202").Order()
	Eventually(s.t, "the order is recorded", func() bool {
		o = s.Backend.Get("/v1/orders/"+string(o.ID), "Prefer: wait=5").Order()
		return o.Status != sale.Queued
	})
	return o
}

// Drained waits until no order is queued, and returns the sale.
func (s *Shop) Drained() wire.Sale {
	s.t.Helper()
	Eventually(s.t, "no order is queued", func() bool { return s.Sale().Queued == 0 })
	return s.Sale() // the first read had the ledger before the gate
}
