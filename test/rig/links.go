package rig

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"doorbuster/test/servers"
)

// MySQLLink starts a fault-injecting proxy in front of MySQL. MySQLLink also returns the environment variable that
// makes a process connect through the proxy.
func (s *Stores) MySQLLink() (*servers.Link, string) {
	s.t.Helper()
	NeedServers(s.t)
	config := Must(mysql.ParseDSN(s.MySQLDSN))(s.t)
	link := s.link(config.Addr)
	config.Addr = link.Address
	return link, "DOORBUSTER_MYSQL_DSN=" + config.FormatDSN()
}

// RedisLink starts a fault-injecting proxy in front of Redis. RedisLink also returns the environment variable that
// makes a process connect through the proxy.
func (s *Stores) RedisLink() (*servers.Link, string) {
	s.t.Helper()
	NeedServers(s.t)
	link := s.link(strings.TrimPrefix(s.RedisURL, "redis://"))
	return link, "DOORBUSTER_REDIS_URL=redis://" + link.Address
}

func (s *Stores) link(address string) *servers.Link {
	relayCtx, stopRelay := context.WithCancel(context.WithoutCancel(s.t.Context()))
	s.t.Cleanup(stopRelay)
	address = Must(servers.Relay(relayCtx, address))(s.t)
	link := Must(servers.NewLink(address))(s.t)
	s.t.Cleanup(link.Cut)
	return link
}

// AwaitFault waits until a proxy has injected a fault. Pass the channel returned by a method such as
// [servers.Link.LoseReply].
func AwaitFault(t testing.TB, trap <-chan struct{}) {
	t.Helper()
	select {
	case <-trap:
	case <-time.After(time.Minute):
		t.Fatal("the proxy never saw the request at which it should inject the fault")
	}
}

// LimitedUser creates a MySQL user with only the privileges listed in docs/settings.md. Processes that start afterwards
// connect as that user. Unlike root, the user cannot write while MySQL's read_only is on.
func (s *Stores) LimitedUser() {
	s.t.Helper()
	NeedServers(s.t)
	config := Must(mysql.ParseDSN(s.MySQLDSN))(s.t)
	config.User = config.DBName
	config.Passwd = "secret"
	user := config.User + "@'127.0.0.1'"
	s.Exec(`CREATE USER IF NOT EXISTS ` + user + ` IDENTIFIED BY 'secret'`)
	s.Exec(`GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX ON ` + config.DBName + `.* TO ` + user)
	s.MySQLDSN = config.FormatDSN()
}
