package store

import (
	"context"

	"doorbuster/store/ledger"
)

// Heartbeats notes, for each sale with unpaid orders, that its buyers can pay and can see their orders. Only a door
// does this, since buyers come through a door.
type Heartbeats struct {
	Store *Store

	heads map[int64]int64 // each sale's last entry, in the round before
}

// RunOnce makes one round.
func (h *Heartbeats) RunOnce(ctx context.Context) error {
	s := h.Store
	beat, err := s.ledger.BeginHeartbeat(ctx)
	if err != nil || len(beat.Sales) == 0 {
		return err
	}
	slugs := make([]string, len(beat.Sales))
	for i, watched := range beat.Sales {
		slugs[i] = watched.Slug
	}
	headsBefore := h.heads
	h.heads = make(map[int64]int64, len(beat.Sales))

	// A busy sale's row is nearly always locked, but its journal moves. A quiet sale's lock can be tried.
	var quiet []int64
	byID := map[int64]*ledger.MonitoredSale{}
	for i, health := range s.checkGates(ctx, slugs) {
		watched := &beat.Sales[i]
		h.heads[watched.ID] = watched.Seq
		before, seen := headsBefore[watched.ID]
		switch {
		case !health.Ready || health.Seq < before: // buyers cannot see their orders as they are
		case seen && watched.Seq > before:
			watched.Healthy = true
		default:
			quiet = append(quiet, watched.ID)
			byID[watched.ID] = watched
		}
	}
	unlocked, err := s.ledger.Unlocked(ctx, quiet)
	if err != nil {
		return err
	}
	for _, id := range unlocked {
		byID[id].Healthy = true
	}
	return s.ledger.FinishHeartbeat(ctx, beat)
}
