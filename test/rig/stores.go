// Package rig gives each test its own database and Redis keys, and runs Doorbuster with that data. Under "make test",
// the package uses real MySQL and Redis servers. Under a plain "go test", the package uses SQLite and miniredis, and
// skips the tests that need real servers.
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

// Real reports whether the tests run on real MySQL and Redis servers.
func Real() bool { return os.Getenv("DOORBUSTER_TEST_MYSQL_DSN") != "" }

// NeedServers skips the test unless real MySQL and Redis servers are available.
func NeedServers(t testing.TB) {
	t.Helper()
	if !Real() {
		t.Skip("needs real servers: run make test")
	}
}

// Stores is the database and the Redis of one test. The Redis server may be shared, but each test has its own keys.
type Stores struct {
	app.Stores
	DB    *sqlx.DB // a direct connection, for reading and changing rows without Doorbuster
	Redis redis.UniversalClient

	t   testing.TB
	dir string // the directory of the SQLite database; empty with a real MySQL

	installationMu sync.Mutex
	installation   string
}

// NewStores returns an empty database and a Redis for the test. The connections are closed when the test ends.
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

// StoresOn returns Stores that use the given Redis and a new database on the given MySQL server.
func StoresOn(t testing.TB, serverDSN, redisURL string, mode store.RedisMode) *Stores {
	t.Helper()
	return storesAt(t, Must(servers.NewDatabase(t.Context(), serverDSN))(t), redisURL, mode)
}

// storesAt returns Stores that use the given Redis and an existing MySQL database.
func storesAt(t testing.TB, dsn, redisURL string, mode store.RedisMode) *Stores {
	t.Helper()
	s := &Stores{t: t, Stores: app.Stores{MySQLDSN: dsn, RedisURL: redisURL, RedisMode: mode}}
	s.connect(Must(sqlx.Open("mysql", dsn))(t))
	return s
}

// PrivateRedis starts a Redis server for this test alone, so the test may kill or reconfigure the server.
func PrivateRedis(t testing.TB, args ...string) *servers.Redis {
	t.Helper()
	NeedServers(t)
	r := Must(servers.StartRedis(t.Context(), t.TempDir(), args...))(t)
	t.Cleanup(r.Close)
	return r
}

// StoresWith returns Stores that use the given Redis and a new database. The database is on the MySQL server that all
// tests share.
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

// sqlite opens the SQLite database. If the test uses a real MySQL, sqlite returns nil, and Doorbuster opens its own
// connection from the DSN.
func (s *Stores) sqlite() *sql.DB {
	if s.dir == "" {
		return nil
	}
	return Must(embedded.OpenSQLite(s.dir))(s.t)
}

// Connect connects to the stores as a Doorbuster process does, but starts no door and no worker.
func (s *Stores) Connect() *app.Connection {
	s.t.Helper()
	c := Must(app.Connect(s.t.Context(), s.Stores, s.sqlite(), Log(s.t)))(s.t)
	s.t.Cleanup(c.Close)
	return c
}

// Log returns a logger that writes to the test's log.
func Log(t testing.TB) *slog.Logger { return logs.New(t.Output(), slog.LevelWarn, false) }

// StoresOnDisk returns stores whose Redis has an append-only file. With that file, doors keep accepting orders while
// MySQL is unreachable.
func StoresOnDisk(t testing.TB) (*Stores, *servers.Redis) {
	t.Helper()
	redis := PrivateRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	return StoresWith(t, redis.URL(), store.Single), redis
}
