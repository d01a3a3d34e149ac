package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

const embedded = "the demo's embedded stand-in"

func (e *examination) checkMySQL(ctx context.Context) (up bool) {
	s, err := e.ledger.Server(ctx)
	if err != nil {
		e.find("MySQL", wire.Failure, false, err.Error(), "Check DOORBUSTER_MYSQL_DSN, and that the server is up and the database exists.")
		return false
	}
	if s.Version == "" {
		e.find("MySQL", wire.Warning, false, embedded, "Hold a real sale on MySQL.")
		return true
	}
	oldest := []int{8, 0}
	if strings.Contains(s.Version, "MariaDB") {
		oldest = []int{10, 11}
	}
	e.find("MySQL", wire.Failure, atLeast(s.Version, oldest), "version "+s.Version, "Upgrade to MySQL 8.0 or MariaDB 10.11, or later.")
	e.checkClock("MySQL", s.Now, wire.Warning)

	v := s.Variables
	flush, sync, logged := v["innodb_flush_log_at_trx_commit"], v["sync_binlog"], v["log_bin"] == "ON"
	e.find("MySQL durability", wire.Failure, flush == "1", "innodb_flush_log_at_trx_commit is "+flush,
		"Set it to 1, or a power cut loses orders that buyers were told of. Batches make that cheap.")
	if logged {
		e.find("MySQL binary log", wire.Warning, sync == "1" && v["binlog_format"] != "STATEMENT", "sync_binlog is "+sync+", binlog_format "+v["binlog_format"],
			"Set them to 1 and ROW, so that a replica or a restore has every commit.")
	}
	e.find("MySQL writes", wire.Failure, v["read_only"] == "OFF", "read_only is "+v["read_only"], "Point DOORBUSTER_MYSQL_DSN at the primary.")
	connections, _ := strconv.Atoi(v["max_connections"])
	e.find("MySQL connections", wire.Warning, connections >= 2*ledger.MaxConnections,
		fmt.Sprintf("max_connections is %d, enough for %d busy processes", connections, connections/ledger.MaxConnections), "Raise max_connections.")
	return true
}

// checkRedis returns the masters, or nil if Redis does not answer.
func (e *examination) checkRedis(ctx context.Context) []gate.Server {
	masters, err := gate.Servers(ctx, e.redis)
	var now time.Time
	if err == nil {
		now, err = e.redis.Time(ctx).Result()
	}
	if err != nil {
		e.find("Redis", wire.Failure, false, err.Error(), "Check DOORBUSTER_REDIS_URL and DOORBUSTER_REDIS_MODE, and that the server is up.")
		return nil
	}
	for _, s := range masters {
		version := cmp.Or(s["valkey_version"], s["redis_version"])
		if version == "" {
			e.find("Redis", wire.Warning, false, embedded, "Hold a real sale on Redis or Valkey.")
			continue
		}
		e.find("Redis", wire.Failure, atLeast(version, []int{6, 2}), "version "+version+", "+s.Mode(), "Upgrade to Redis 6.2 or later, or Valkey.")
		e.find("Redis eviction", wire.Failure, !s.MayEvict(), "maxmemory-policy is "+s["maxmemory_policy"],
			"Set it to noeviction, or Redis may drop half of a sale's keys.")
		appends := s["aof_enabled"] == "1"
		e.find("Redis persistence", wire.Warning, appends, "appendonly is "+map[bool]string{true: "yes", false: "no"}[appends],
			"Set it to yes. Without it, each restart of Redis costs a rebuild, and leaves queued orders to their doors alone.")
	}
	e.checkClock("Redis", now, wire.Failure)
	return masters
}

// checkClock compares a server's time, which has just been read, with ours.
func (e *examination) checkClock(server string, theirs time.Time, level wire.Level) {
	skew := time.Since(theirs).Abs()
	e.find(server+" clock", level, skew < time.Second, fmt.Sprintf("%v from this machine's", skew.Round(time.Millisecond)),
		"Run NTP on every machine. Redis's clock opens a sale, and the workers' clocks expire orders.")
}

func atLeast(version string, oldest []int) bool {
	have := make([]int, 2)
	_, err := fmt.Sscanf(version, "%d.%d", &have[0], &have[1])
	return err == nil && slices.Compare(have, oldest) >= 0
}

// leastFree returns the free memory of the fullest master.
func leastFree(masters []gate.Server) (least int64, known bool) {
	for _, s := range masters {
		number := func(name string) int64 {
			n, _ := strconv.ParseInt(s[name], 10, 64)
			return n
		}
		if limit := cmp.Or(number("maxmemory"), number("total_system_memory")); limit > 0 {
			if free := max(0, limit-number("used_memory")); !known || free < least {
				least, known = free, true
			}
		}
	}
	return least, known
}
