package rig

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/client"
	"doorbuster/test/servers"
)

// A Shop is a running Doorbuster with three HTTP clients. The clients act as an operator, the shop's backend and an
// anonymous visitor.
type Shop struct {
	*Stores
	Admin, Backend, Anyone Caller
	Stop                   func()
	// DirectURL is the door's own address. If the test run has a [Proxy], Backend and Anyone use the proxy's address.
	DirectURL string
}

// Option changes how a shop is started.
type Option func(*app.Config)

// NoWorker starts a shop without a worker, so that orders stay queued.
func NoWorker(c *app.Config) { c.Worker = nil }

// NewShop starts a door, an admin listener and a worker, with a database that has no sales.
func NewShop(t testing.TB, options ...Option) *Shop {
	t.Helper()
	return UnusedStores(t).Start(options...)
}

// Start starts a door, an admin listener and a worker inside the test's process.
func (s *Stores) Start(options ...Option) *Shop {
	s.t.Helper()
	config := app.Config{
		Stores:     s.Stores,
		SQLite:     s.sqlite(),
		Log:        Log(s.t),
		Version:    "test",
		Worker:     &app.Worker{},
		Identities: app.Identities{IdentitySecret: servers.IdentitySecret},
		Admin: app.Admin{
			AdminListen: "127.0.0.1:0",
			AdminKey:    servers.AdminKey,
			ViewerKey:   servers.ViewerKey,
		},
		Door: &app.Door{
			Listen:    "127.0.0.1:0",
			APIKey:    servers.APIKey,
			Tokens:    app.Tokens{JWTSecret: servers.JWTSecret},
			MaxQueued: 100_000,
		},
	}
	for _, option := range options {
		option(&config)
	}
	running := Must(app.Start(s.t.Context(), config))(s.t)
	shop := s.shop(s.proxied(running.DoorURL()), running.AdminURL())
	shop.DirectURL = running.DoorURL()
	shop.Stop = sync.OnceFunc(func() { Check(s.t, running.Stop()) })
	s.t.Cleanup(shop.Stop)
	return shop
}

func (s *Stores) shop(doorURL, adminURL string) *Shop {
	return &Shop{
		Stores:  s,
		Admin:   Caller{T: s.t, URL: adminURL, Bearer: servers.AdminKey},
		Backend: Caller{T: s.t, URL: doorURL, Bearer: servers.APIKey},
		Anyone:  Caller{T: s.t, URL: doorURL},
	}
}

// Token returns a signed buyer token for the buyer.
func Token(buyer string) string {
	return client.Signer{Secret: servers.JWTSecret, Lifetime: time.Hour}.Token(buyer)
}

// Buyer returns an HTTP client that calls the door with a token for the buyer with the given name.
func (s *Shop) Buyer(name string) Caller {
	return Caller{T: s.t, URL: s.Backend.URL, Bearer: Token(name)}
}

// Metric returns the current value of a Prometheus metric that has no labels.
func (s *Shop) Metric(name string) (value float64) {
	s.t.Helper()
	_, rest, _ := strings.Cut(s.Admin.Get("/metrics").Is("200").Body, "\n"+name+" ")
	Must(fmt.Sscan(rest, &value))(s.t)
	return value
}
