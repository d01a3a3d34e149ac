package admin_test

import (
	"strings"
	"syscall"
	"testing"

	"doorbuster/store"
	"doorbuster/test/rig"
)

func TestMetricsReportOnlyRedisAsDownWhenItIsFrozen(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	shop := rig.StoresWith(t, redis.URL(), store.Single).Start(rig.NoWorker)
	shop.Open(1)
	rig.Equal(t, "the gates' lag", shop.Metric("doorbuster_gate_lag_entries"), 0)

	redis.Signal(syscall.SIGSTOP)
	defer redis.Signal(syscall.SIGCONT)
	scrape := shop.Admin.Get("/metrics").Is("200").Body
	rig.Contains(t, scrape, "\ndoorbuster_mysql_up 1\n", "\ndoorbuster_redis_up 0\n")
	rig.Equal(t, "the gate lag is reported", strings.Contains(scrape, "doorbuster_gate_lag_entries"), false)
}

func TestMetricsReportOnlyMySQLAsDownWhenItIsUnreachable(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	link, throughLink := stores.MySQLLink()
	p := stores.Run("api", throughLink)
	link.Cut()
	rig.Equal(t, "MySQL", p.Metric("doorbuster_mysql_up"), 0)
	rig.Equal(t, "Redis", p.Metric("doorbuster_redis_up"), 1)
}
