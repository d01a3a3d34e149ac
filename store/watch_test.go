package store_test

import (
	"syscall"
	"testing"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/query"
	"doorbuster/test/rig"
)

func TestALongPollInAClosedSaleSeesAChangeThatTheCacheShowsLate(t *testing.T) {
	f := newFixture(t, 5)
	orders := f.reserve("buyer-", 1)
	f.record(orders)
	f.commitToLedger(sale.Close{At: f.view().Position})
	f.syncStep()
	polled := rig.Must(f.Queries.Poll(t.Context(), orders[0].ID))(t)

	// This commit adds a payment to the order, but does not invalidate the cache. The cached sale expires earlier than
	// the cached order. So for a few seconds, the reloaded sale shows the new journal entry while the cached order
	// still has no payment.
	f.commitToLedger(sale.Pay{ID: polled.ID, Reference: "a"})
	answer := make(chan query.PolledOrder, 1)
	go func() {
		f.Queries.Await(t.Context(), &polled, polled.Version+1, time.Hour)
		answer <- polled
	}()
	rig.Eventually(t, "the poll is answered", func() bool { return len(answer) > 0 })
	rig.Equal(t, "payments", len((<-answer).Payments), 1)
}

func TestALongPollEndsOnTimeWhileRedisIsFrozen(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	f := fixtureOn(t, rig.StoresWith(t, redis.URL(), store.Single), 5)
	queued := f.reserve("buyer-", 1)[0]
	polled := rig.Must(f.Queries.Poll(t.Context(), queued.ID))(t)

	redis.Signal(syscall.SIGSTOP)
	defer redis.Signal(syscall.SIGCONT)
	rig.MedianWithin(t, timing.RedisIO-timing.BestEffortCall, "the poll is answered", func() {
		f.Queries.Await(t.Context(), &polled, polled.Version+1, time.Millisecond)
	})
	rig.Equal(t, "status", polled.Status, sale.Queued)
}
