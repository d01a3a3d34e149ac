// Package faults injects one fault at a time, at the moment when that fault can do the most harm.
package faults_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// recoveryTimeout is the time limit for recording accepted orders after a process was killed or frozen.
const recoveryTimeout = 15 * time.Second

// newStores marks the test as parallel. It returns a database and a Redis for the test, both on real servers.
func newStores(t *testing.T) *rig.Stores {
	t.Helper()
	t.Parallel()
	rig.NeedServers(t)
	return rig.NewStores(t)
}

// awaitCreated waits until the MySQL table "orders" has exactly the given number of rows.
func awaitCreated(t *testing.T, stores *rig.Stores, orders int64) {
	t.Helper()
	rig.Within(t, recoveryTimeout, "the orders are created", func() bool {
		return stores.Count(`SELECT COUNT(*) FROM orders`) == orders
	})
}

func TestADoorDiesBetweenTheScriptAndTheEnqueue(t *testing.T) {
	stores := newStores(t)
	link, viaLink := stores.RedisLink()
	shop := stores.Start()
	door := stores.Run("api", viaLink)
	shop.Open(5)
	trap := link.DropRequest(servers.Enqueue)
	answered := make(chan rig.Reply)
	go func() { answered <- door.Order("ann") }()
	rig.AwaitFault(t, trap)
	door.Kill()
	<-answered
	awaitCreated(t, stores, 1)
	rig.Equal(t, "available", shop.AwaitEmptyBacklog().Items[0].Available, 4)
}

func TestAWorkerFailsAroundItsCommit(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]struct {
		trap   func(*servers.Link, string) <-chan struct{}
		signal syscall.Signal
	}{
		"it dies in the transaction": {trap: (*servers.Link).DropRequest, signal: syscall.SIGKILL},
		"it freezes with the lock":   {trap: (*servers.Link).DropRequest, signal: syscall.SIGSTOP},
		"it dies after the commit":   {trap: (*servers.Link).LoseReply, signal: syscall.SIGKILL},
		"its commit's reply is lost": {trap: (*servers.Link).LoseReply, signal: syscall.SIGCONT},
	} {
		t.Run(name, func(t *testing.T) {
			stores := newStores(t)
			link, viaLink := stores.MySQLLink()
			shop := stores.Start(rig.NoWorker)
			worker := stores.Run("worker", viaLink)
			shop.Open(5)
			trap := fault.trap(link, servers.Commit)
			id := shop.Order("ann").Is("202").Order().ID
			rig.AwaitFault(t, trap)
			worker.Signal(fault.signal)
			stores.Start()
			awaitCreated(t, stores, 1)

			worker.Signal(syscall.SIGCONT)
			rig.Equal(t, "version", shop.Await(id, sale.Confirmed).Version, 2)
			rig.Equal(t, "available", shop.Available(), 4)
			rig.Equal(t, "audit", shop.Audit(), "")
		})
	}
}

func TestAScriptWhoseReplyIsLostReservesOnce(t *testing.T) {
	stores := newStores(t)
	link, viaLink := stores.RedisLink()
	shop := stores.Start()
	door := stores.Run("api", viaLink)
	shop.Open(5)
	shop.Buy("bob") // the first order makes Redis cache the gate's Lua script
	trap := link.LoseReply("\r\nann\r\n")
	id := door.Order("ann").Order().ID
	rig.AwaitFault(t, trap)
	shop.Await(id, sale.Confirmed)
	rig.Equal(t, "available", shop.Available(), 3)
}

func TestAPaymentWhoseCommitReplyIsLostIsRecordedOnce(t *testing.T) {
	stores := newStores(t)
	link, viaLink := stores.MySQLLink()
	shop := stores.Start()
	door := stores.Run("api", viaLink)
	shop.Open(5, rig.Window(600))
	id := shop.Buy("ann").ID
	trap := link.LoseCommit("INSERT INTO payment_references")
	door.Pay(id, "a").Is("unavailable")
	rig.AwaitFault(t, trap)
	// The payment was committed, although the door got no reply. Wait until a worker has applied the payment to the
	// gate.
	shop.Await(id, sale.Confirmed)
	door.Pay(id, "a").Is("200").Has(`{"payment": {"status": "applied"}}`)
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.unpaid order.confirmed")
}

// backlog starts a door but no worker, and sends the given number of orders, which stay queued. It returns the Redis
// server and the door. It also marks the test as parallel.
func backlog(t *testing.T, orders int) (*servers.Redis, rig.Process) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	door := rig.StoresWith(t, redis.URL(), store.Single).Run("api")
	door.Open(10_000)
	load := crowd.Load{Doors: []string{door.DoorURL}, Connections: 50, Visits: orders}
	order := func(v *crowd.Visitor, n int) error {
		v.Order(crowd.Order{Sale: rig.Slug, SKU: "shoe", Key: "k", Bearer: servers.APIKey, Buyer: fmt.Sprint(n)})
		return nil
	}
	report := rig.Must(load.Run(t.Context(), order))(t)
	rig.Equal(t, "accepted", report.Count(crowd.Ordering, crowd.Accepted), orders)
	return redis, door
}

func TestADoorStillStartsIfMySQLFailsDuringItsFirstReads(t *testing.T) {
	for name, query := range map[string]string{
		"the check of the identity secret": "closed = 0",
		"the list of blocked buyers":       "SELECT token FROM block_list_version",
	} {
		t.Run(name, func(t *testing.T) {
			stores := newStores(t)
			link, viaLink := stores.MySQLLink()
			shop := stores.Start()
			shop.Open(5)
			shop.Admin.Do("PUT /v1/blocked/bot", "").Is("204")
			trap := link.LoseReply(query)
			door := stores.Run("api", viaLink)
			rig.AwaitFault(t, trap)
			door.AwaitOutput("waiting for MySQL")
			door.Order("bot").Is("forbidden")
			door.Buy("ann")
		})
	}
}
