package faults_test

import (
	"fmt"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
)

// aheadByFiveMinutes returns the environment variable that freezes MySQL's clock at five minutes in the future.
func aheadByFiveMinutes(stores *rig.Stores) string {
	return fmt.Sprintf("DOORBUSTER_MYSQL_DSN=%s?timestamp=%d", stores.MySQLDSN, time.Now().Add(5*time.Minute).Unix())
}

func endsInTwoMinutes(s *wire.NewSale) { s.EndsAt = wire.Time(time.Now().Add(2 * time.Minute)) }

func TestAWaitingListUsesTheRedisClock(t *testing.T) {
	stores := newStores(t)
	p := stores.Run("serve", aheadByFiveMinutes(stores))
	p.Open(0, rig.WaitingList, endsInTwoMinutes)
	first, second := p.Join("ann", "1 shoe").ID, p.Join("bob", "1 shoe").ID
	p.Restock(1).Is("200")
	p.Await(first, sale.Confirmed)
	p.StillWaits(second)
	rig.Equal(t, "audit", p.Audit(), "")
}

func TestADrawUsesTheRedisClock(t *testing.T) {
	stores := newStores(t)
	p := stores.Run("serve", aheadByFiveMinutes(stores))
	p.Open(1, rig.DrawIn(time.Minute), endsInTwoMinutes)
	entrant := p.Join("ann", "1 shoe").ID
	p.Change(rig.DrawNow).Is("200")
	p.Await(entrant, sale.Confirmed)
}

func TestReadsContinueWhenRedisIsFull(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"noeviction", "volatile-lru"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			redis := rig.PrivateRedis(t, "--maxmemory-policy", policy)
			shop := rig.StoresWith(t, redis.URL(), store.Single).Start()
			shop.Open(5, rig.Named("live"))
			shop.Open(5)
			id := shop.Buy("ann").ID
			shop.EndAndClose()
			rig.Check(t, redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())

			shop.Poll(id).Is("200").Has(`{"status": "confirmed"}`)
			shop.Buyer("ann").Get("/v1/sales/kicks/orders").Is("200").Has(`{"orders": [{"buyer": "ann"}]}`)
			shop.Anyone.Get("/v1/sales/kicks").Is("200").Has(`{"state": "closed"}`)
			shop.Admin.Do("PATCH /v1/sales/live/items/shoe", `{"price_minor": 5}`).Is("200")
			shop.Anyone.Get("/v1/sales/live").Is("200").Has(`{"items": [{"price_minor": 5}]}`)
		})
	}
}

func TestARedisThatForbidsTIMEInScriptsIsReportedAtStartupAndByTheDoctor(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	stores := rig.StoresWith(t, redis.URL(), store.Single)
	running := stores.Start(rig.NoWorker)
	rig.Check(t, redis.Client.ACLSetUser(t.Context(), "default", "-time").Err())

	p := stores.Launch("api")
	rig.Equal(t, "the start fails", p.Wait(recoveryTimeout) != nil, true)
	rig.Contains(t, p.Output(), "DOORBUSTER_REDIS_URL", "TIME inside a script")
	finding := rig.Finding(t, rig.Decode[wire.Checkup](running.Admin.Get("/v1/doctor")), "Redis scripts")
	rig.Equal(t, "level", finding.Level, wire.Failure)
	rig.Contains(t, finding.Detail, "TIME inside a script")
}
