// Package rig gives each test stores of its own, and Doorbuster on top of them.
// Under make test they are real servers. Under a plain go test they are the
// embedded engines, and a test that needs more is skipped.
package rig

import (
	"log/slog"
	"os"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/cmd/doorbuster/embedded"
	"doorbuster/internal/logs"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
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
	dir string // SQLite's
}

// NewStores returns stores that last as long as the test.
func NewStores(t testing.TB) *Stores {
	t.Helper()
	if Real() {
		return StoresOn(t, os.Getenv("DOORBUSTER_TEST_MYSQL_DSN"), os.Getenv("DOORBUSTER_TEST_REDIS_URL"), gate.Single)
	}
	miniredis := Must(embedded.StartRedis())(t)
	t.Cleanup(miniredis.Close)
	s := &Stores{t: t, dir: t.TempDir(), Stores: app.Stores{RedisURL: miniredis.URL, RedisMode: gate.Single}}
	s.connect(sqlx.NewDb(Must(embedded.OpenSQLite(s.dir))(t), "sqlite"))
	return s
}

// StoresOn returns a new database on the MySQL server, with that Redis.
func StoresOn(t testing.TB, serverDSN, redisURL string, mode gate.Mode) *Stores {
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
func StoresWith(t testing.TB, redisURL string, mode gate.Mode) *Stores {
	t.Helper()
	return StoresOn(t, os.Getenv("DOORBUSTER_TEST_MYSQL_DSN"), redisURL, mode)
}

func (s *Stores) connect(db *sqlx.DB) {
	s.DB, s.Redis = db, Must(gate.Connect(s.RedisURL, s.RedisMode))(s.t)
	s.t.Cleanup(func() { _, _ = s.DB.Close(), s.Redis.Close() })
}

// embeddedLedger returns nil on real servers, where the DSN does its job.
func (s *Stores) embeddedLedger() *ledger.Ledger {
	if s.dir == "" {
		return nil
	}
	return ledger.OpenSQLite(Must(embedded.OpenSQLite(s.dir))(s.t))
}

// Connect returns a connection such as a process has, with nothing running on it.
func (s *Stores) Connect() *app.Connection {
	s.t.Helper()
	c := Must(app.Connect(s.t.Context(), s.Stores, s.embeddedLedger(), Log(s.t)))(s.t)
	s.t.Cleanup(c.Close)
	return c
}

// Log returns a logger that writes to the test's log.
func Log(t testing.TB) *slog.Logger { return logs.New(t.Output(), slog.LevelWarn, false) }

// Count runs a query for one number.
func (s *Stores) Count(query string, args ...any) int64 {
	s.t.Helper()
	var n int64
	Check(s.t, s.DB.GetContext(s.t.Context(), &n, query, args...))
	return n
}

// Exec runs a statement.
func (s *Stores) Exec(statement string, args ...any) {
	s.t.Helper()
	Must(s.DB.ExecContext(s.t.Context(), statement, args...))(s.t)
}

// Keys returns the keys that match a pattern, which has this installation's id
// between its two parts.
func (s *Stores) Keys(before, after string) []string {
	s.t.Helper()
	var id string
	Check(s.t, s.DB.GetContext(s.t.Context(), &id, `SELECT id FROM installation`))
	return Must(s.Redis.Keys(s.t.Context(), before+id+after).Result())(s.t)
}

// WipeRedis removes all of this installation's keys at one instant, asynq's too.
func (s *Stores) WipeRedis() {
	s.t.Helper()
	var id string
	Check(s.t, s.DB.GetContext(s.t.Context(), &id, `SELECT id FROM installation`))
	const script = `for _, key in ipairs(redis.call('KEYS', '*' .. ARGV[1] .. '*')) do redis.call('DEL', key) end
		return redis.call('SREM', 'asynq:queues', 'orders-' .. ARGV[1])`
	Check(s.t, s.Redis.Eval(s.t.Context(), script, nil, id).Err())
}

// RefuseBuyer makes the database refuse every order of one buyer, as a shop's
// own trigger might.
func (s *Stores) RefuseBuyer(buyer string) {
	s.t.Helper()
	if s.dir != "" {
		s.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON orders WHEN NEW.buyer = '` + buyer + `' BEGIN SELECT RAISE(ABORT, 'no'); END`)
		return
	}
	s.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW
		IF NEW.buyer = '` + buyer + `' THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no'; END IF`)
}
