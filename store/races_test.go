package store_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/test/rig"
	"doorbuster/worker"
)

func TestAGateThatOthersKeepMovingIsNeverTakenForARestore(t *testing.T) {
	b := newBench(t, 1000)
	follower := b.Connect().Store
	done := make(chan struct{})
	var running sync.WaitGroup
	for range 2 {
		running.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					rig.Check(t, follower.Gates.SyncStep(t.Context(), rig.Slug))
				}
			}
		})
	}
	running.Go(func() {
		defer close(done)
		for n := range 150 {
			b.record(b.reserve(fmt.Sprint("buyer-", n, "-"), 1))
		}
	})
	running.Wait()
	rig.Equal(t, "paused", rig.Must(b.WritableLedger().Sale(t.Context(), rig.Slug))(t).Paused, false)
	b.wantUnits(sale.Units{Stock: 1000, Confirmed: 150})

	stale := b.view().Position
	b.record(b.reserve("last-", 1))
	rig.Equal(t, "reset on an old look", rig.Must(b.Gate().Reset(t.Context(), rig.Slug, stale))(t), false)
}

func TestASaleClosesOnlyOnceNothingIsQueuedOrUnpaid(t *testing.T) {
	b := newBench(t, 5, rig.Window(600))
	closes := func() bool {
		rig.Check(t, b.Schedule.CloseIfOver(t.Context(), rig.Slug, 0))
		return rig.Must(b.WritableLedger().Sale(t.Context(), rig.Slug))(t).Closed
	}
	rig.Equal(t, "while open", closes(), false)
	orders := b.reserve("buyer-", 1)
	endsAt := sale.Instant(time.Now().Add(-time.Second))
	rig.Must(b.Commands.Do(t.Context(), rig.Slug, sale.Configure{EndsAt: &endsAt}))(t)
	rig.Equal(t, "with a queued order, which it records as unpaid", closes(), false)
	b.wantUnits(sale.Units{Stock: 5, Unpaid: 1})
	b.commitToLedger(sale.Pay{ID: orders[0].ID, Reference: "a"})
	rig.Equal(t, "while the gate is behind", closes(), false)
	b.follow()
	rig.Equal(t, "at last", closes(), true)
}

func TestACrashAfterTheClosingCommitLeaksNoKeys(t *testing.T) {
	b := newBench(t, 5)
	b.record(b.reserve("buyer-", 2))
	b.commitToLedger(sale.Close{At: b.view().Position})
	follower := &worker.GateSync{Store: b.Store}
	rig.Check(t, follower.Loop().RunOnce(t.Context()))
	rig.Equal(t, "keys", len(b.Keys("doorbuster:{", ":kicks}:*")), 1)
	rig.Equal(t, "registered", len(rig.Must(b.Gate().Registered(t.Context()))(t)), 0)

	entries := rig.Must(b.WritableLedger().Entries(t.Context(), rig.Slug, 0))(t)
	late := rig.Must(b.Gate().Apply(t.Context(), rig.Slug, entries...))(t)
	rig.Equal(t, "after a late apply", late.Phase, gate.Closed)
}

func TestAnOrderThatTheGateDoesNotKnowIsLookedUpInTheLedger(t *testing.T) {
	b := newBench(t, 5)
	o := unreserved("ann", "k")
	b.commitToLedger(sale.Record{Order: o})
	rig.Equal(t, "status", rig.Must(b.Queries.Order(t.Context(), o.ID))(t).Status, sale.Confirmed)
}

func TestAFailureGivesBackOnlyWhatTheGateHeld(t *testing.T) {
	b := newBench(t, 3)
	b.RefuseBuyer("buyer-0")
	b.record(append(b.reserve("buyer-", 2), unreserved("buyer-0", "forgotten")))
	b.wantUnits(sale.Units{Stock: 3, Confirmed: 1})
	b.WipeRedis()
	b.follow()
	b.wantUnits(sale.Units{Stock: 3, Confirmed: 1})
}

func TestADirtyGateHasAllItsReservationsRecordedBeforeItGoes(t *testing.T) {
	b := newBench(t, 5000)
	for i := range 5 {
		b.reserve(fmt.Sprint("buyer-", i, "-"), 250)
	}
	rig.Check(t, b.Gate().MarkDirty(t.Context(), rig.Slug))
	b.follow()
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 1250)
}
