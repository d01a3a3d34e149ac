package rig

import (
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"doorbuster/internal/wire"
	"doorbuster/test/servers"
)

// MySQLLink returns a link to the database, and the setting that sends a process through it.
func (s *Stores) MySQLLink() (*servers.Link, string) {
	s.t.Helper()
	NeedServers(s.t)
	config := Must(mysql.ParseDSN(s.MySQLDSN))(s.t)
	link := s.link(config.Addr)
	config.Addr = link.Address
	return link, "DOORBUSTER_MYSQL_DSN=" + config.FormatDSN()
}

// RedisLink returns a link to Redis, and the setting that sends a process through it.
func (s *Stores) RedisLink() (*servers.Link, string) {
	s.t.Helper()
	NeedServers(s.t)
	link := s.link(strings.TrimPrefix(s.RedisURL, "redis://"))
	return link, "DOORBUSTER_REDIS_URL=redis://" + link.Address
}

func (s *Stores) link(address string) *servers.Link {
	link := Must(servers.NewLink(address))(s.t)
	s.t.Cleanup(link.Cut)
	return link
}

// Sprung waits for a link's trap.
func Sprung(t testing.TB, trap <-chan struct{}) {
	t.Helper()
	select {
	case <-trap:
	case <-time.After(time.Minute):
		t.Fatal("the trap has not sprung")
	}
}

// Audit returns the problems that the product's audit finds, a line for each.
func (s *Shop) Audit() string {
	s.t.Helper()
	audit := Decode[wire.Audit](s.Admin.Get("/v1/sales/" + Slug + "/audit"))
	Equal(s.t, "ok", audit.OK, len(audit.Problems) == 0)
	return strings.Join(audit.Problems, "\n")
}

// Resumed waits until the gate takes orders again.
func (s *Shop) Resumed() {
	s.t.Helper()
	Eventually(s.t, "the gate answers", func() bool {
		return s.OrderWith("probe", wire.NewOrder{Buyer: new("probe"), SKU: "no such item"}).Status/100 == 4
	})
}

// Key returns the name of one of the gate's keys.
func (s *Stores) Key(name string) string {
	s.t.Helper()
	return strings.TrimSuffix(s.Keys("doorbuster:{", ":"+Slug+"}:meta")[0], "meta") + name
}
