package faults_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestOrdersContinueWhileMySQLIsUnreachableForTwoMinutes(t *testing.T) {
	t.Parallel()
	stores, _ := rig.StoresOnDisk(t)
	link, viaLink := stores.MySQLLink()
	p := stores.Run("serve", viaLink)
	p.Open(1000)
	link.Cut()

	var orders int64
	ticks := time.Tick(time.Second)
	start := time.Now()
	for time.Since(start) < 2*time.Minute {
		id := p.Order(fmt.Sprint("buyer-", orders)).Is("202").Order().ID
		p.Poll(id).Is("200").Has(`{"status": "queued"}`)
		p.Anyone.Get("/v1/sales/kicks").Is("200").Has(`{"items": [{"availability": "in_stock"}]}`)
		p.Anyone.Get("/readyz").Is("200")
		orders++
		<-ticks
	}
	rig.Check(t, link.Restore())
	awaitCreated(t, stores, orders)
	rig.Equal(t, "failures", stores.Count(`SELECT COUNT(*) FROM failures`), 0)
	rig.Equal(t, "the log has a few lines for each half minute", strings.Count(p.Output(), "\n") < 50, true)
}

func TestWhileRedisIsUnreachableTheDoorReturns503AndStaysIdle(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	p := rig.StoresWith(t, redis.URL(), store.Single).Run("serve")
	p.Open(5)
	id := p.Buy("ann").ID

	requests := []func() rig.Reply{
		func() rig.Reply { return p.Order("bob") },
		func() rig.Reply { return p.Poll(id) },
		func() rig.Reply { return p.Anyone.Get("/v1/sales/kicks") },
	}
	freeze := func() { redis.Signal(syscall.SIGSTOP) }
	for _, fault := range []func(){freeze, redis.Kill} {
		fault()
		start := time.Now()
		replies := rig.AtOnce(60, func(i int) rig.Reply { return requests[i%len(requests)]() })
		for _, reply := range replies {
			rig.Equal(t, "Retry-After", reply.Is("unavailable").Header.Get("Retry-After"), "1")
		}
		rig.Equal(t, "within 5 s", time.Since(start) < 5*time.Second, true)
		p.Anyone.Get("/readyz").Is("200")
		p.Pay(id, "a").Is("200") // a payment needs only MySQL
	}
	before := servers.CPU(p.Pid())
	time.Sleep(3 * time.Second) // measure the CPU use while Redis is down
	rig.Equal(t, "the process is idle", servers.CPU(p.Pid())-before < time.Second, true)
	rig.Equal(t, "the log has only a few lines", strings.Count(p.Output(), "\n") < 15, true)

	rig.Check(t, redis.Restart())
	p.Await(id, sale.Confirmed)
	p.Buy("bob")
	rig.Equal(t, "available", p.Available(), 3)
}
