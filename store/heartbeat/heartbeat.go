// Package heartbeat records that a sale has no outage. Unpaid orders expire only while a sale has heartbeats.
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

	heads map[int64]int64 // the number of each sale's last journal entry in the previous round, by the sale's id
}

// New returns a writer.
func New(p parts.Parts) *Writer { return &Writer{ledger: p.Ledger, gate: p.Gate} }

// RunOnce makes one round.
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

	// A busy sale's row is nearly always locked, but its journal moves. A quiet sale's lock can be tried.
	var idle []int64
	byID := map[int64]*ledger.MonitoredSale{}
	for i, health := range w.gate.CheckQuickly(ctx, slugs) {
		monitored := &beat.Sales[i]
		w.heads[monitored.ID] = monitored.Seq
		previousHead, seen := previousHeads[monitored.ID]
		switch {
		case !health.Ready || health.Seq < previousHead: // buyers cannot see their orders as they are
		case seen && monitored.Seq > previousHead:
			monitored.Healthy = true
		default:
			idle = append(idle, monitored.ID)
			byID[monitored.ID] = monitored
		}
	}
	unlocked, err := w.ledger.Unlocked(ctx, idle)
	if err != nil {
		return err
	}
	for _, id := range unlocked {
		byID[id].Healthy = true
	}
	return w.ledger.FinishHeartbeat(ctx, beat)
}
