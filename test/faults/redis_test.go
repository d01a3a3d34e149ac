package faults_test

import (
	"fmt"
	"strings"
	"testing"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
)

func TestRedisIsFlushedMidSale(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	first := stores.Start()
	door := stores.Start(rig.NoWorker)
	door.Open(5, rig.Limit(1))
	door.Buy("recorded")
	first.Stop()
	var accepted []sale.OrderID
	for i := range 3 {
		accepted = append(accepted, door.Order(fmt.Sprint("queued-", i)).Is("202").Order().ID)
	}

	stores.WipeRedis()
	door.Order("early").Is("unavailable")
	stores.Start().AwaitGateOpen()
	for _, id := range accepted {
		door.Poll(id).Is("200").Has(`{"status": "confirmed"}`)
	}
	door.Order("recorded").Is("limit_reached")
	door.Order("queued-0").Is("limit_reached")
	door.Buy("last")
	door.Order("late").Is("sold_out")
	rig.Equal(t, "audit", door.Audit(), "")
	door.Admin.Get("/queues/api/queues/" + stores.Connect().Queue.Name).Is("200")
}

func TestRedisRestartsFromAnOldSnapshot(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	stores := rig.StoresWith(t, redis.URL(), store.Single)
	door := stores.Start(rig.NoWorker)
	door.Open(3, rig.Window(600))
	cancelled := door.Order("ann").Order().ID
	rig.Check(t, redis.Client.Save(t.Context()).Err())
	door.Act(cancelled, "cancel", "").Is("200")
	door.Pay(door.Order("bob").Order().ID, "a").Is("200")
	forgotten := door.Order("cat").Is("202").Order().ID

	redis.Kill()
	rig.Check(t, redis.Restart())
	stores.Start().Await(forgotten, sale.Unpaid)
	door.Await(cancelled, sale.Cancelled)
	rig.Equal(t, "available", door.AwaitEmptyBacklog().Items[0].Available, 1)
	rig.Equal(t, "audit", door.Audit(), "")
}

func TestAScriptThatFailsHalfwayLeadsToARebuild(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.Window(600))
	id := shop.Buy("ann").ID
	rig.Check(t, shop.Redis.Set(t.Context(), shop.Key("buyers"), "not a hash", 0).Err())
	shop.Act(id, "cancel", "").Is("200")
	shop.Await(id, sale.Cancelled)
	rig.Equal(t, "available", shop.Available(), 5)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAFullRedisRefusesNewOrdersAndDrainsByItself(t *testing.T) {
	redis, door := backlog(t, 2100)
	id := sale.NewOrderID(rig.Slug, "0", "k")
	rig.Check(t, redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	door.Order("bob").Is("unavailable")
	door.Poll(id).Is("200")
	door.Start()
	door.Await(id, sale.Confirmed)
	rig.Equal(t, "available", door.AwaitEmptyBacklog().Items[0].Available, 7900)
	rig.Equal(t, "created", door.Count(`SELECT COUNT(*) FROM orders`), 2100)

	rig.Check(t, redis.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	door.Buy("bob")
	rig.Eventually(t, "the tasks have left Redis", func() bool {
		return len(door.Keys("asynq:{orders-", "}:t:*")) == 0
	})
}

func TestARedisThatMayEvictIsRefused(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t, "--maxmemory-policy", "allkeys-lru")
	p := rig.StoresWith(t, redis.URL(), store.Single).Launch("worker")
	if err := p.Wait(recoveryTimeout); err == nil || !strings.Contains(p.Output(), "noeviction") {
		t.Errorf("the process ended with %v: %s", err, p.Output())
	}
}
