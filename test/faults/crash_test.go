package faults_test

import (
	"context"
	"fmt"
	"sync"
	"syscall"
	"testing"

	"github.com/hibiken/asynq"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// acceptedOrders collects the IDs of the orders that got a 202 response.
type acceptedOrders struct {
	mu  sync.Mutex
	ids []string
}

func (a *acceptedOrders) order(v *crowd.Visitor, n int) error {
	order := crowd.Order{Sale: rig.Slug, SKU: "shoe", Key: "k", Bearer: servers.APIKey, Buyer: fmt.Sprint(n)}
	if v.Order(order) == crowd.Accepted {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.ids = append(a.ids, v.Field("id"))
	}
	return nil
}

func (a *acceptedOrders) await(t *testing.T, orders int) {
	rig.Eventually(t, fmt.Sprint(orders, " orders are accepted"), func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return len(a.ids) >= orders
	})
}

// This test is not parallel, because its many clients would leave too little CPU time for other tests.
func TestKillingEveryDoorEveryWorkerAndRedisUnderFullLoadLosesNoOrder(t *testing.T) {
	redis := rig.PrivateRedis(t) // this Redis has no persistence
	stores := rig.StoresWith(t, redis.URL(), store.Single)
	doors := []rig.Process{stores.Run("api"), stores.Run("api")}
	workers := []rig.Process{stores.Run("worker"), stores.Run("worker")}
	doors[0].Open(sale.MaxStock, rig.Limit(1))

	var accepted acceptedOrders
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var loading sync.WaitGroup
	loading.Go(func() {
		load := crowd.Load{Doors: []string{doors[0].DoorURL, doors[1].DoorURL}, Connections: 256, Visits: 200_000}
		_, _ = load.Run(ctx, accepted.order) // Run always returns an error, because the test cancels it
	})
	accepted.await(t, 3000)
	for _, worker := range workers { // freeze the workers, so that orders stay queued
		worker.Signal(syscall.SIGSTOP)
	}
	accepted.await(t, int(stores.Count(`SELECT COUNT(*) FROM orders`))+3000)
	everything := append(doors, workers...)
	redis.Signal(syscall.SIGKILL)
	for _, p := range everything {
		p.Signal(syscall.SIGKILL)
	}
	stop()
	loading.Wait()
	redis.Kill()
	t.Logf("%d orders were accepted, and %d recorded", len(accepted.ids), stores.Count(`SELECT COUNT(*) FROM orders`))

	rig.Check(t, redis.Restart())
	shop := stores.Run("serve")
	shop.AwaitGateOpen() // the gate must not open until it has counted the units of all accepted orders
	var confirmed []string
	rig.Check(t, stores.DB.SelectContext(t.Context(), &confirmed, `SELECT id FROM orders WHERE status = 'confirmed'`))
	rig.Equal(t, "orders that were lost", len(rig.Missing(accepted.ids, confirmed)), 0)
	rig.Equal(t, "available", shop.Available(), sale.MaxStock-int64(len(confirmed)))
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestOrdersSurviveACrashOfTheDoorAndRedisJustAfterTheResponse(t *testing.T) {
	redis, door := backlog(t, 10)
	door.Kill()
	redis.Kill()
	rig.Check(t, redis.Restart())
	door.Start()
	awaitCreated(t, door.Stores, 10)
}

func TestAWorkerRecordsReceiptsWhileRedisIsUnreachable(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	stores := rig.StoresWith(t, redis.URL(), store.Single)
	shop := stores.Run("serve")
	shop.Open(5)
	rig.Check(t, asynq.NewInspectorFromRedisClient(redis.Client).PauseQueue(stores.Connect().Queue.Name))
	shop.Order("ann").Is("202")
	redis.Kill()
	awaitCreated(t, stores, 1)
}
