package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// OutOfStep finds the live sales whose gates are not ready at their journal's head, and the gates of all other sales.
// With an error it returns what it has found all the same.
func (s *Store) OutOfStep(ctx context.Context) (slugs []string, err error) {
	// The registry only finds gates that are left over, so the live sales go on without it.
	briefly, cancel := context.WithTimeout(ctx, timing.Turn)
	defer cancel()
	registered, registryErr := s.gate.Registered(briefly)
	live, err := s.ledger.Live(ctx)
	if err != nil {
		return nil, err
	}
	outOfStep := set(registered)
	for i, at := range s.standings(ctx, live) {
		slug := live[i].Slug
		if !outOfStep[slug] && registryErr == nil {
			registryErr = s.gate.Register(ctx, slug)
		}
		outOfStep[slug] = true
		if at.Phase == gate.Ready && at.Position == live[i].Head {
			delete(outOfStep, slug)
		}
	}
	return slices.Collect(maps.Keys(outOfStep)), registryErr
}

// Follow takes a sale's gate a step towards being ready at its journal's head, whatever has become of either.
// Any number of processes may call it at once.
func (s *Store) Follow(ctx context.Context, slug string) error {
	// The gate is read first. Read second, it could seem ahead of the journal
	// only because someone else had moved both.
	at, err := s.gate.Standing(ctx, slug)
	if err != nil {
		return err
	}
	current, err := s.ledger.Sale(ctx, slug)
	switch {
	case errors.Is(err, sale.ErrSaleNotFound):
		if at.Seq > 0 {
			s.log.Error("removing the gate of a sale that MySQL does not know; "+
				"unless it was a rehearsal, MySQL has lost it",
				"sale", slug, "gate_entry", at.Seq)
		}
		return s.removeGate(ctx, slug, at)
	case err != nil:
		return err
	case current.Closed:
		return errors.Join(s.cached.refreshSale(ctx, slug), s.gate.Close(ctx, slug, current.Head))
	}

	restored, err := s.pauseIfRestored(ctx, current, at)
	switch {
	case err != nil:
		return err
	case restored || at.Phase == gate.Dirty:
		return s.discard(ctx, slug, at) // and the next call builds it anew
	case at.Phase == gate.Ready:
		_, err = s.catchUp(ctx, slug, at, current.Head.Seq)
		return err
	case at.Phase.Whole():
		return s.settle(ctx, slug, at)
	}
	const lease = 3 * timing.Turn
	return s.gate.Build(ctx, slug, lease, func() error { return s.build(ctx, current, at) })
}

// catchUp applies the journal to the gate as far as entry target. It stops early at a gate that refuses an
// entry, and after one turn: a long rebuild goes on over several calls, and so holds up no other sale.
func (s *Store) catchUp(ctx context.Context, slug string, at gate.Standing, target int64) (gate.Standing, error) {
	for start := time.Now(); at.Seq < target && time.Since(start) < timing.Turn; {
		entries, err := s.ledger.Entries(ctx, slug, at.Seq)
		if err != nil || len(entries) == 0 {
			return at, err
		}
		at, err = s.gate.Apply(ctx, slug, entries...)
		if err != nil || at.Seq < entries[len(entries)-1].Seq {
			return at, err
		}
	}
	return at, nil
}

// removeGate removes the gate of a sale that the ledger does not know.
func (s *Store) removeGate(ctx context.Context, slug string, at gate.Standing) error {
	removed, err := s.gate.Reset(ctx, slug, at.Position)
	if !removed {
		return err
	}
	return errors.Join(s.cached.refreshSale(ctx, slug), s.gate.ForgetRefusals(ctx, slug), s.gate.Unregister(ctx, slug))
}
