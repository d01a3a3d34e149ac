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

// LimitedUser makes a MySQL user who has only the privileges that docs/settings.md lists, and gives the
// processes that start from now on its DSN. Unlike root, it is bound by read_only.
func (s *Stores) LimitedUser() {
	s.t.Helper()
	NeedServers(s.t)
	config := Must(mysql.ParseDSN(s.MySQLDSN))(s.t)
	config.User = config.DBName
	config.Passwd = "secret"
	user := config.User + "@'127.0.0.1'"
	s.Exec(`CREATE USER ` + user + ` IDENTIFIED BY 'secret'`)
	s.Exec(`GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX ON ` + config.DBName + `.* TO ` + user)
	s.MySQLDSN = config.FormatDSN()
}
