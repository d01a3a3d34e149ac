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

const embeddedDetail = "this is not a real server, but the demo's built-in replacement"

func (c *checker) checkMySQL(ctx context.Context) (up bool) {
	s, err := c.servers.MySQL.Server(ctx)
	if err != nil {
		c.fail("MySQL", err, "Check DOORBUSTER_MYSQL_DSN. Make sure that MySQL is running and the database exists.")
		return false
	}
	if s.Version == "" {
		const advice = "For a real sale, use a MySQL server."
		c.report(check{name: "MySQL", detail: embeddedDetail, level: wire.Warning, advice: advice})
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
		advice: "Upgrade to MySQL 8.0 or later, or to MariaDB 10.11 or later.",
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
		c.fail(name, err, retryAdvice)
		return
	}
	outcome := "a test transaction was left idle, and was still open when the test ended"
	if ended {
		outcome = "a test transaction was left idle, and the server closed it before the test ended"
	}
	c.report(check{
		name:   name,
		passed: ended,
		detail: fmt.Sprintf("%s (time limit: %v)", outcome, ledger.IdleTimeoutTestDuration),
		level:  wire.Failure,
		advice: fmt.Sprintf("A proxy in front of MySQL ignores wait_timeout. "+
			"If a worker froze during a transaction, the worker would keep a sale locked. "+
			"Connect to MySQL directly, or make the proxy end idle transactions after %v. "+
			"In ProxySQL, set mysql-max_transaction_idle_time to %d.",
			timing.SessionIdleTimeout, timing.SessionIdleTimeout.Milliseconds()),
	})
}

func (c *checker) checkVariables(s ledger.Server) {
	v := s.Variables
	c.report(check{
		name:   "MySQL durability",
		passed: v["innodb_flush_log_at_trx_commit"] == "1",
		detail: "innodb_flush_log_at_trx_commit is " + v["innodb_flush_log_at_trx_commit"],
		level:  wire.Failure,
		advice: "Set innodb_flush_log_at_trx_commit to 1. Otherwise a power failure can lose accepted orders. " +
			"The value 1 slows Doorbuster only slightly, because each transaction writes many orders.",
	})
	if v["log_bin"] == "ON" {
		c.report(check{
			name:   "MySQL binary log format",
			passed: !s.LogsStatements(),
			detail: "binlog_format is " + v["binlog_format"],
			level:  wire.Failure,
			advice: "Set binlog_format to ROW. With the current format, Doorbuster cannot start or write orders.",
		})
		c.report(check{
			name:   "MySQL binary log",
			passed: v["sync_binlog"] == "1",
			detail: "sync_binlog is " + v["sync_binlog"],
			level:  wire.Warning,
			advice: "Set sync_binlog to 1. Otherwise, after a crash, committed transactions may be missing " +
				"from replicas and from restored backups.",
		})
	}
	c.report(check{
		name:   "MySQL writes",
		passed: v["read_only"] == "OFF" && v["innodb_read_only"] != "ON",
		detail: "read_only is " + v["read_only"] + ", and innodb_read_only is " + v["innodb_read_only"],
		level:  wire.Failure,
		advice: "This MySQL server is read-only. Set DOORBUSTER_MYSQL_DSN to the address of the primary server.",
	})
	connections, _ := strconv.Atoi(v["max_connections"])
	processes := connections / ledger.MaxConnections
	c.report(check{
		name:   "MySQL connections",
		passed: processes >= 2,
		detail: fmt.Sprintf("max_connections is %d, which is enough for %d Doorbuster processes at full load",
			connections, processes),
		level:  wire.Warning,
		advice: "Raise MySQL's max_connections, so that it is enough for all of your doors, workers and shops.",
	})
}

func atLeast(version string, major, minor int) bool {
	var haveMajor, haveMinor int
	if _, err := fmt.Sscanf(version, "%d.%d", &haveMajor, &haveMinor); err != nil {
		return false
	}
	return slices.Compare([]int{haveMajor, haveMinor}, []int{major, minor}) >= 0
}
