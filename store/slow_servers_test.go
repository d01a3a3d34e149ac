package store_test

import (
	"strings"
	"testing"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestTheCheckOfANewSlugLeavesTimeForTheRequestWhileRedisAndMySQLHang(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	mysqlLink, mysqlSetting := stores.MySQLLink()
	redisLink, redisSetting := stores.RedisLink()
	_, stores.MySQLDSN, _ = strings.Cut(mysqlSetting, "=")
	_, stores.RedisURL, _ = strings.Cut(redisSetting, "=")
	f := fixtureOn(t, stores, 5)
	for _, link := range []*servers.Link{mysqlLink, redisLink} {
		undo := rig.Must(link.Delay(t.Context(), 10*time.Second))(t)
		defer func() { rig.Check(t, undo()) }()
	}

	// So many checks need several batches, and each batch waits for the batch before it.
	start := time.Now()
	rig.AtOnce(5000, func(int) error { return f.Queries.CheckSale(t.Context(), rig.Slug) })
	if took := time.Since(start); took > timing.Request-time.Second {
		t.Errorf("the slowest check took %v of the request's %v", took, timing.Request)
	}
}
