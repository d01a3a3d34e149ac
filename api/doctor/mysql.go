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

const embeddedDetail = "the demo's embedded stand-in"

func (c *checker) checkMySQL(ctx context.Context) (up bool) {
	s, err := c.servers.MySQL.Server(ctx)
	if err != nil {
		c.fail("MySQL", err, "Check DOORBUSTER_MYSQL_DSN, and that the server is up and the database exists.")
		return false
	}
	if s.Version == "" {
		c.report(check{name: "MySQL", detail: embeddedDetail, level: wire.Warning, advice: "Hold a real sale on MySQL."})
		return true
	}
	supported := atLeast(s.Version, 8, 0)
	if strings.Contains(s.Version, "MariaDB") {
		supported = atLeast(s.Version, 10, 11)
	}
	c.report(check{
		name:   "MySQL",
		passed: supported,
		detail: "version " + s.Version,
		level:  wire.Failure,
		advice: "Upgrade to MySQL 8.0 or MariaDB 10.11, or later.",
	})
	c.checkClock("MySQL", s.Now, wire.Warning)
	c.checkVariables(s)
	c.checkIdleTransactions(ctx)
	return true
}

func (c *checker) checkIdleTransactions(ctx context.Context) {
	const name = "MySQL frozen clients"
	ended, err := c.servers.MySQL.EndsIdleTransactions(ctx)
	if err != nil {
		c.fail(name, err, "Run this again once the cause is gone.")
		return
	}
	outcome := "was still open after"
	if ended {
		outcome = "was ended within"
	}
	c.report(check{
		name:   name,
		passed: ended,
		detail: fmt.Sprintf("a silent transaction %s %v", outcome, ledger.IdleTimeoutTestDuration),
		level:  wire.Failure,
		advice: fmt.Sprintf("A proxy ignores wait_timeout, so a frozen worker would keep its sale locked. "+
			"Connect directly, or let the proxy end idle transactions after %v: "+
			"in ProxySQL, set mysql-max_transaction_idle_time to %d.", timing.SessionIdleTimeout, timing.SessionIdleTimeout.Milliseconds()),
	})
}

func (c *checker) checkVariables(s ledger.Server) {
	v := s.Variables
	c.report(check{
		name:   "MySQL durability",
		passed: v["innodb_flush_log_at_trx_commit"] == "1",
		detail: "innodb_flush_log_at_trx_commit is " + v["innodb_flush_log_at_trx_commit"],
		level:  wire.Failure,
		advice: "Set it to 1, or a power cut loses orders that buyers were told of. Batches make that cheap.",
	})
	if v["log_bin"] == "ON" {
		c.report(check{
			name:   "MySQL binary log format",
			passed: !s.LogsStatements(),
			detail: "binlog_format is " + v["binlog_format"],
			level:  wire.Failure,
			advice: "Set it to ROW. Until then no order can be written, and no process starts.",
		})
		c.report(check{
			name:   "MySQL binary log",
			passed: v["sync_binlog"] == "1",
			detail: "sync_binlog is " + v["sync_binlog"],
			level:  wire.Warning,
			advice: "Set it to 1, so that a replica or a restore has every commit.",
		})
	}
	c.report(check{
		name:   "MySQL writes",
		passed: v["read_only"] == "OFF" && v["innodb_read_only"] != "ON",
		detail: "read_only is " + v["read_only"] + ", innodb_read_only " + v["innodb_read_only"],
		level:  wire.Failure,
		advice: "Point DOORBUSTER_MYSQL_DSN at the primary.",
	})
	connections, _ := strconv.Atoi(v["max_connections"])
	processes := connections / ledger.MaxConnections
	c.report(check{
		name:   "MySQL connections",
		passed: processes >= 2,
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
