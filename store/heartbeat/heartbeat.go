// Package heartbeat writes heartbeats. A heartbeat is a timestamp in MySQL which says that a sale was working normally
// at that time. A long gap between heartbeats counts as an outage. Unpaid orders do not expire during an outage.
package heartbeat

import (
	"context"

	"doorbuster/store/gate"
	"doorbuster/store/internal/parts"
	"doorbuster/store/ledger"
)

// Writer writes a heartbeat for each sale that has unpaid orders and is healthy. A sale is healthy if its buyers can
// pay and can see their orders. Only doors write heartbeats, because buyers reach a sale through a door.
type Writer struct {
	ledger *ledger.Ledger
	gate   *gate.Gate

	// The key of this map is a sale's ID. The value is the number of the sale's newest journal entry, as the previous
	// call of RunOnce saw it.
	heads map[int64]int64
}

func New(p parts.Parts) *Writer { return &Writer{ledger: p.Ledger, gate: p.Gate} }

// RunOnce checks, for each sale with unpaid orders, whether buyers can pay and can see their orders. If they can, it
// stores the time of the check as the sale's heartbeat. Unpaid orders expire only while their sale gets heartbeats.
func (w *Writer) RunOnce(ctx context.Context) error {
	beat, err := w.ledger.BeginHeartbeat(ctx)
	if err != nil || len(beat.Sales) == 0 {
		return err
	}
	slugs := make([]string, len(beat.Sales))
	for i, monitored := range beat.Sales {
		slugs[i] = monitored.Slug
	}
	previousHeads := w.heads
	w.heads = make(map[int64]int64, len(beat.Sales))

	// Buyers can pay only if MySQL can commit changes to the sale. For a busy sale, new journal entries prove that
	// commits work. For a sale without new entries, we test whether we can lock the sale's row. We cannot use this lock
	// test for a busy sale, because other transactions nearly always have the lock.
	var idle []int64
	byID := map[int64]*ledger.MonitoredSale{}
	for i, health := range w.gate.CheckQuickly(ctx, slugs) {
		monitored := &beat.Sales[i]
		w.heads[monitored.ID] = monitored.Seq
		previousHead, seen := previousHeads[monitored.ID]
		switch {
		case !health.Ready || health.Seq < previousHead:
			// The gate is not ready or is behind the journal, so buyers cannot see the current state of their orders.
		case seen && monitored.Seq > previousHead:
			monitored.Healthy = true
		default:
			idle = append(idle, monitored.ID)
			byID[monitored.ID] = monitored
		}
	}
	unlocked, err := w.ledger.UnlockedSales(ctx, idle)
	if err != nil {
		return err
	}
	for _, id := range unlocked {
		byID[id].Healthy = true
	}
	return w.ledger.FinishHeartbeat(ctx, beat)
}
