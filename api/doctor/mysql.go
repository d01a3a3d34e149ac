package doctor

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/store/ledger"
)

const embedded = "the demo's embedded stand-in"

func (e *examination) checkMySQL(ctx context.Context) (up bool) {
	s, err := e.servers.MySQL.Server(ctx)
	if err != nil {
		e.fail("MySQL", err, "Check DOORBUSTER_MYSQL_DSN, and that the server is up and the database exists.")
		return false
	}
	if s.Version == "" {
		e.note(check{name: "MySQL", detail: embedded, level: wire.Warning, advice: "Hold a real sale on MySQL."})
		return true
	}
	supported := atLeast(s.Version, 8, 0)
	if strings.Contains(s.Version, "MariaDB") {
		supported = atLeast(s.Version, 10, 11)
	}
	e.note(check{
		name:   "MySQL",
		holds:  supported,
		detail: "version " + s.Version,
		level:  wire.Failure,
		advice: "Upgrade to MySQL 8.0 or MariaDB 10.11, or later.",
	})
	e.checkClock("MySQL", s.Now, wire.Warning)
	e.checkVariables(s)
	e.checkSilence(ctx)
	return true
}

func (e *examination) checkSilence(ctx context.Context) {
	const name = "MySQL frozen clients"
	ended, err := e.servers.MySQL.EndsIdleTransactions(ctx)
	if err != nil {
		e.fail(name, err, "Run this again once the cause is gone.")
		return
	}
	outcome := "was still open after"
	if ended {
		outcome = "was ended within"
	}
	e.note(check{
		name:   name,
		holds:  ended,
		detail: fmt.Sprintf("a silent transaction %s %v", outcome, ledger.IdleTimeoutTestDuration),
		level:  wire.Failure,
		advice: fmt.Sprintf("A proxy ignores wait_timeout, so a frozen worker would keep its sale locked. "+
			"Connect directly, or let the proxy end idle transactions after %v: "+
			"in ProxySQL, set mysql-max_transaction_idle_time to %d.", timing.SessionIdleTimeout, timing.SessionIdleTimeout.Milliseconds()),
	})
}

func (e *examination) checkVariables(s ledger.Server) {
	v := s.Variables
	e.note(check{
		name:   "MySQL durability",
		holds:  v["innodb_flush_log_at_trx_commit"] == "1",
		detail: "innodb_flush_log_at_trx_commit is " + v["innodb_flush_log_at_trx_commit"],
		level:  wire.Failure,
		advice: "Set it to 1, or a power cut loses orders that buyers were told of. Batches make that cheap.",
	})
	if v["log_bin"] == "ON" {
		e.note(check{
			name:   "MySQL binary log format",
			holds:  !s.LogsStatements(),
			detail: "binlog_format is " + v["binlog_format"],
			level:  wire.Failure,
			advice: "Set it to ROW. Until then no order can be written, and no process starts.",
		})
		e.note(check{
			name:   "MySQL binary log",
			holds:  v["sync_binlog"] == "1",
			detail: "sync_binlog is " + v["sync_binlog"],
			level:  wire.Warning,
			advice: "Set it to 1, so that a replica or a restore has every commit.",
		})
	}
	e.note(check{
		name:   "MySQL writes",
		holds:  v["read_only"] == "OFF" && v["innodb_read_only"] != "ON",
		detail: "read_only is " + v["read_only"] + ", innodb_read_only " + v["innodb_read_only"],
		level:  wire.Failure,
		advice: "Point DOORBUSTER_MYSQL_DSN at the primary.",
	})
	connections, _ := strconv.Atoi(v["max_connections"])
	processes := connections / ledger.MaxConnections
	e.note(check{
		name:   "MySQL connections",
		holds:  processes >= 2,
		detail: fmt.Sprintf("max_connections is %d, enough for %d busy processes", connections, processes),
		level:  wire.Warning,
		advice: "Raise max_connections.",
	})
}

func atLeast(version string, major, minor int) bool {
	var haveMajor, haveMinor int
	if _, err := fmt.Sscanf(version, "%d.%d", &haveMajor, &haveMinor); err != nil {
		return false
	}
	return slices.Compare([]int{haveMajor, haveMinor}, []int{major, minor}) >= 0
}
