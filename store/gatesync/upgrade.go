package gatesync

import (
	"context"
	"errors"

	"doorbuster/sale"
	"doorbuster/store/gate"
)

// RemoveOldGates removes all gates that are stored in the oldest format (version 1). Before it removes a gate, it
// writes the gate's unrecorded orders to the ledger. Every process calls RemoveOldGates at startup. If the call is
// interrupted, the next process to start finishes the work.
//
// Format version 2 is also outdated, but RemoveOldGates does not handle it. The Lua scripts mark such a gate for a
// rebuild. A worker then writes the gate's unrecorded orders to the ledger and rebuilds the gate in the current format.
func (s *Syncer) RemoveOldGates(ctx context.Context) error {
	slugs, err := s.ledger.OldGates(ctx)
	if err != nil {
		return err
	}
	for _, slug := range slugs {
		err := s.removeOldGate(ctx, slug)
		if sale.CodeOf(err) == sale.Internal {
			s.log.Error("cannot remove a gate of an earlier release; the next process that starts will try again",
				"sale", slug, "error", err)
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Syncer) removeOldGate(ctx context.Context, slug string) error {
	position, err := s.gate.OldPosition(ctx, slug)
	if err != nil && !gate.Damaged(err) {
		return err
	}
	if err := s.drainOldGate(ctx, slug, position); err != nil && !errors.Is(err, sale.ErrSaleNotFound) {
		return err
	}
	if err := s.gate.RemoveOldGate(ctx, slug); err != nil {
		return err
	}
	return s.ledger.ForgetOldGate(ctx, slug)
}

// errLeftInOldGate means that some orders in an old gate (format version 1) could not be read, or could not be written
// to the ledger. The gate must then not be removed. Releases with that format wrote no receipts, so the gate may
// contain the only copy of an accepted order.
var errLeftInOldGate = &sale.Error{Code: sale.Internal, Detail: "some of its reservations cannot be read or recorded"}

func (s *Syncer) drainOldGate(ctx context.Context, slug string, position sale.Position) error {
	current, err := s.ledger.Sale(ctx, slug)
	if err != nil {
		return err
	}
	if !current.Closed {
		if _, err := s.pauseIfRestored(ctx, current, gate.Status{Position: position}); err != nil {
			return err
		}
	}
	var leftOver error
	for skip := 0; ; skip += gate.MaxBatch {
		pending, err := s.gate.OldPending(ctx, slug, skip)
		switch {
		case gate.Damaged(err):
			return errors.Join(errLeftInOldGate, err)
		case err != nil:
			return err
		case len(pending) == 0:
			return leftOver
		}
		all, err := s.commands.RecordPending(ctx, slug, pending)
		if err != nil {
			return err
		}
		if !all {
			leftOver = errLeftInOldGate
		}
	}
}
