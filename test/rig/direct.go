package rig

import (
	"fmt"
	"strings"
)

// The methods in this file read and change the database and Redis directly, without going through Doorbuster.

// Count runs an SQL query that returns a single number.
func (s *Stores) Count(query string, args ...any) int64 {
	s.t.Helper()
	var n int64
	Check(s.t, s.DB.GetContext(s.t.Context(), &n, query, args...))
	return n
}

// Exec runs an SQL statement, and stops the test if it fails.
func (s *Stores) Exec(statement string, args ...any) {
	s.t.Helper()
	Must(s.DB.ExecContext(s.t.Context(), statement, args...))(s.t)
}

// installationID returns the ID of this Doorbuster installation, which is part of every Redis key. The ID is read from
// MySQL once and then cached, so later calls also work while MySQL is unreachable.
func (s *Stores) installationID() string {
	s.t.Helper()
	s.installationMu.Lock()
	defer s.installationMu.Unlock()
	if s.installation == "" {
		Check(s.t, s.DB.GetContext(s.t.Context(), &s.installation, `SELECT id FROM installation`))
	}
	return s.installation
}

func (s *Stores) queueName() string { return "orders-" + s.installationID() }

// Keys returns the Redis keys that match a pattern. The pattern consists of the argument "before", the ID of this
// Doorbuster installation, and the argument "after".
func (s *Stores) Keys(before, after string) []string {
	s.t.Helper()
	return Must(s.Redis.Keys(s.t.Context(), before+s.installationID()+after).Result())(s.t)
}

// Key returns the full name of a Redis key in the gate of the sale [Slug]. The argument is the last part of the key's
// name.
func (s *Stores) Key(name string) string {
	s.t.Helper()
	meta := s.Keys("doorbuster:{", ":"+Slug+"}:gate:meta")[0]
	return strings.TrimSuffix(meta, "meta") + name
}

// WipeRedis atomically deletes all Redis keys of this installation, including the keys of the task queue.
func (s *Stores) WipeRedis() {
	s.t.Helper()
	const script = `for _, key in ipairs(redis.call('KEYS', '*' .. ARGV[1] .. '*')) do redis.call('DEL', key) end
		return redis.call('SREM', 'asynq:queues', 'orders-' .. ARGV[1])`
	Check(s.t, s.Redis.Eval(s.t.Context(), script, nil, s.installationID()).Err())
}

// DumpDatabase returns the contents of all tables as text.
func (s *Stores) DumpDatabase() string {
	s.t.Helper()
	list := `SHOW TABLES`
	if s.dir != "" {
		list = `SELECT name FROM sqlite_master WHERE type = 'table'`
	}
	var tables []string
	Check(s.t, s.DB.SelectContext(s.t.Context(), &tables, list))
	var dump strings.Builder
	for _, table := range tables {
		s.dumpTable(&dump, table)
	}
	return dump.String()
}

func (s *Stores) dumpTable(dump *strings.Builder, table string) {
	s.t.Helper()
	rows, err := s.DB.QueryxContext(s.t.Context(), `SELECT * FROM `+table)
	Check(s.t, err)
	defer rows.Close()
	for rows.Next() {
		fmt.Fprintf(dump, "%s %s\n", table, Must(rows.SliceScan())(s.t))
	}
	Check(s.t, rows.Err())
}

// DumpRedis returns the names and contents of all Redis keys of this installation, including the keys of the task
// queue.
func (s *Stores) DumpRedis() string {
	s.t.Helper()
	const script = `local reads = {string = {'GET'}, hash = {'HGETALL'}, set = {'SMEMBERS'},
			zset = {'ZRANGE', 0, -1}, list = {'LRANGE', 0, -1}}
		local dump = {}
		for _, key in ipairs(redis.call('KEYS', '*' .. ARGV[1] .. '*')) do
			local read = reads[redis.call('TYPE', key).ok]
			dump[#dump + 1] = {key, redis.call(read[1], key, unpack(read, 2))}
		end
		return dump`
	return fmt.Sprint(Must(s.Redis.Eval(s.t.Context(), script, nil, s.installationID()).Result())(s.t))
}

// RefuseBuyer makes the database refuse every order of one buyer. This simulates a trigger added by a shop.
func (s *Stores) RefuseBuyer(buyer string) {
	s.t.Helper()
	if s.dir != "" {
		s.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON orders WHEN NEW.buyer = '` + buyer + `'
			BEGIN SELECT RAISE(ABORT, 'no'); END`)
		return
	}
	s.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW
		IF NEW.buyer = '` + buyer + `' THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no'; END IF`)
}

// These are errors that a shop's own MySQL trigger may raise. Pass them to [Stores.FailOrdersOf].
const (
	Refusal      = `SQLSTATE '45000' SET MYSQL_ERRNO = 1644` // this error makes the order fail
	MissingTable = `SQLSTATE '42S02' SET MYSQL_ERRNO = 1146` // this error leaves the order queued
)

// FailOrdersOf makes MySQL raise an error for every order of one sale, until repair is called.
func (s *Stores) FailOrdersOf(slug, signal string) (repair func()) {
	s.t.Helper()
	id := s.Count(`SELECT id FROM sales WHERE slug = ?`, slug)
	s.Exec(fmt.Sprintf(`CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW
		IF NEW.sale_id = %d THEN SIGNAL %s; END IF`, id, signal))
	return func() { s.Exec(`DROP TRIGGER refuse`) }
}
