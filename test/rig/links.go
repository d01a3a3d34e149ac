package rig

import (
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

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

// Sprung waits until a link has met the request that it was told to lose.
func Sprung(t testing.TB, trap <-chan struct{}) {
	t.Helper()
	select {
	case <-trap:
	case <-time.After(time.Minute):
		t.Fatal("the trap has not sprung")
	}
}
