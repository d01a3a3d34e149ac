// Package rig gives each test stores of its own, and Doorbuster on top of them.
// Under make test they are real servers. Under a plain go test they are the
// embedded engines, and a test that needs more is skipped.
package rig

import (
	"database/sql"
	"log/slog"
	"os"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/cmd/doorbuster/embedded"
	"doorbuster/internal/logs"
	"doorbuster/store"
	"doorbuster/test/servers"
)

// Real reports whether the tests run on real servers.
func Real() bool { return os.Getenv("DOORBUSTER_TEST_MYSQL_DSN") != "" }

// NeedServers skips a test that cannot run on the embedded engines.
func NeedServers(t testing.TB) {
	t.Helper()
	if !Real() {
		t.Skip("needs real servers: run make test")
	}
}

// Stores is an empty database, and a Redis in which its keys are its own.
type Stores struct {
	app.Stores
	DB    *sqlx.DB // for looking behind the product's back
	Redis redis.UniversalClient

	t   testing.TB
	dir string // holds the SQLite database; empty on real servers

	installationMu sync.Mutex
	installation   string
}

// NewStores returns stores that last as long as the test.
func NewStores(t testing.TB) *Stores {
	t.Helper()
	if Real() {
		return StoresWith(t, os.Getenv("DOORBUSTER_TEST_REDIS_URL"), store.Single)
	}
	miniredis := Must(embedded.StartRedis())(t)
	t.Cleanup(miniredis.Close)
	s := &Stores{t: t, dir: t.TempDir(), Stores: app.Stores{RedisURL: miniredis.URL, RedisMode: store.Single}}
	s.connect(sqlx.NewDb(Must(embedded.OpenSQLite(s.dir))(t), "sqlite"))
	return s
}

// StoresOn returns a new database on the MySQL server, with that Redis.
func StoresOn(t testing.TB, serverDSN, redisURL string, mode store.RedisMode) *Stores {
	t.Helper()
	s := &Stores{t: t, Stores: app.Stores{RedisURL: redisURL, RedisMode: mode}}
	s.MySQLDSN = Must(servers.NewDatabase(t.Context(), serverDSN))(t)
	s.connect(Must(sqlx.Open("mysql", s.MySQLDSN))(t))
	return s
}

// PrivateRedis starts a Redis that the test may do anything to.
func PrivateRedis(t testing.TB, args ...string) *servers.Redis {
	t.Helper()
	NeedServers(t)
	r := Must(servers.StartRedis(t.Context(), t.TempDir(), args...))(t)
	t.Cleanup(r.Close)
	return r
}

// StoresWith returns a new database on the shared MySQL, with that Redis.
func StoresWith(t testing.TB, redisURL string, mode store.RedisMode) *Stores {
	t.Helper()
	return StoresOn(t, os.Getenv("DOORBUSTER_TEST_MYSQL_DSN"), redisURL, mode)
}

func (s *Stores) connect(db *sqlx.DB) {
	s.DB = db
	s.Redis = Must(store.ConnectRedis(s.RedisURL, s.RedisMode))(s.t)
	s.t.Cleanup(func() {
		_ = s.DB.Close()
		_ = s.Redis.Close()
	})
}

// sqlite opens the embedded database. It returns nil on real servers, where
// the product opens its own from the DSN.
func (s *Stores) sqlite() *sql.DB {
	if s.dir == "" {
		return nil
	}
	return Must(embedded.OpenSQLite(s.dir))(s.t)
}

// Connect returns a connection such as a process has, with nothing running on it.
func (s *Stores) Connect() *app.Connection {
	s.t.Helper()
	c := Must(app.Connect(s.t.Context(), s.Stores, s.sqlite(), Log(s.t)))(s.t)
	s.t.Cleanup(c.Close)
	return c
}

// Log returns a logger that writes to the test's log.
func Log(t testing.TB) *slog.Logger { return logs.New(t.Output(), slog.LevelWarn, false) }

// StoresOnDisk returns stores whose Redis has an append-only file, so that orders go on while MySQL is away.
func StoresOnDisk(t testing.TB) (*Stores, *servers.Redis) {
	t.Helper()
	redis := PrivateRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	return StoresWith(t, redis.URL(), store.Single), redis
}
