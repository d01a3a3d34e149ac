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

func TestConcurrentGateUpdatesAreNeverMistakenForARestore(t *testing.T) {
	f := newFixture(t, 1000)
	syncer := f.Connect().Store
	done := make(chan struct{})
	var running sync.WaitGroup
	for range 2 {
		running.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					rig.Check(t, syncer.Gates.SyncStep(t.Context(), rig.Slug))
				}
			}
		})
	}
	running.Go(func() {
		defer close(done)
		for n := range 150 {
			f.record(f.reserve(fmt.Sprint("buyer-", n, "-"), 1))
		}
	})
	running.Wait()
	rig.Equal(t, "paused", rig.Must(f.WritableLedger().Sale(t.Context(), rig.Slug))(t).Paused, false)
	f.wantUnits(sale.Units{Stock: 1000, Confirmed: 150})

	stale := f.view().Position
	f.record(f.reserve("last-", 1))
	rig.Equal(t, "reset at a stale position", rig.Must(f.Gate().Reset(t.Context(), rig.Slug, stale))(t), false)
}

func TestASaleClosesOnlyOnceNothingIsQueuedOrUnpaid(t *testing.T) {
	f := newFixture(t, 5, rig.Window(600))
	closes := func() bool {
		rig.Check(t, f.Schedule.CloseIfOver(t.Context(), rig.Slug, 0))
		return rig.Must(f.WritableLedger().Sale(t.Context(), rig.Slug))(t).Closed
	}
	rig.Equal(t, "while open", closes(), false)
	orders := f.reserve("buyer-", 1)
	endsAt := sale.Instant(time.Now().Add(-time.Second))
	rig.Must(f.Commands.Do(t.Context(), rig.Slug, sale.Configure{EndsAt: &endsAt}))(t)
	rig.Equal(t, "closed although an order is queued", closes(), false)
	f.wantUnits(sale.Units{Stock: 5, Unpaid: 1})
	f.commitToLedger(sale.Pay{ID: orders[0].ID, Reference: "a"})
	rig.Equal(t, "closed although the gate is missing journal entries", closes(), false)
	f.syncStep()
	rig.Equal(t, "at last", closes(), true)
}

func TestACrashAfterTheClosingCommitLeaksNoKeys(t *testing.T) {
	f := newFixture(t, 5)
	f.record(f.reserve("buyer-", 2))
	f.commitToLedger(sale.Close{At: f.view().Position})
	syncer := &worker.GateSync{Store: f.Store}
	rig.Check(t, syncer.Sweeper().RunOnce(t.Context()))
	rig.Equal(t, "keys", len(f.Keys("doorbuster:{", ":kicks}:*")), 1)
	rig.Equal(t, "registered", len(rig.Must(f.Gate().Registered(t.Context()))(t)), 0)

	entries := rig.Must(f.WritableLedger().Entries(t.Context(), rig.Slug, 0))(t)
	late := rig.Must(f.Gate().Apply(t.Context(), rig.Slug, entries...))(t)
	rig.Equal(t, "after a late apply", late.Phase, gate.Closed)
}

func TestAnOrderThatTheGateDoesNotKnowIsLookedUpInTheLedger(t *testing.T) {
	f := newFixture(t, 5)
	o := unreserved("ann", "k")
	f.commitToLedger(sale.Record{Order: o})
	rig.Equal(t, "status", rig.Must(f.Queries.Order(t.Context(), o.ID))(t).Status, sale.Confirmed)
}

func TestAFailureGivesBackOnlyWhatTheGateHeld(t *testing.T) {
	f := newFixture(t, 3)
	f.RefuseBuyer("buyer-0")
	f.record(append(f.reserve("buyer-", 2), unreserved("buyer-0", "forgotten")))
	f.wantUnits(sale.Units{Stock: 3, Confirmed: 1})
	f.WipeRedis()
	f.syncStep()
	f.wantUnits(sale.Units{Stock: 3, Confirmed: 1})
}

func TestADirtyGateHasAllItsReservationsRecordedBeforeItIsDiscarded(t *testing.T) {
	f := newFixture(t, 5000)
	for i := range 5 {
		f.reserve(fmt.Sprint("buyer-", i, "-"), 250)
	}
	rig.Check(t, f.Gate().MarkDirty(t.Context(), rig.Slug))
	f.syncStep()
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 1250)
}
