package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// checkTime bounds a check of many gates. In a cluster, the sales on one node must not wait long for another node.
const checkTime = 700 * time.Millisecond

func slugsOf(heads []ledger.Head) []string {
	slugs := make([]string, len(heads))
	for i, head := range heads {
		slugs[i] = head.Slug
	}
	return slugs
}

func (s *Store) checkGates(ctx context.Context, slugs []string) []gate.Health {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	return s.gate.Check(ctx, slugs)
}

// OutOfSync finds the live sales whose gates are not ready at their journal's head, or have an expired escrow. It also
// finds the gates of all other sales. With an error it returns what it has found all the same.
func (s *Store) OutOfSync(ctx context.Context) (slugs []string, err error) {
	// The registry only finds gates that are left over, so the live sales go on without it.
	briefly, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	registered, registryErr := s.gate.Registered(briefly)
	live, err := s.ledger.LiveHeads(ctx)
	if err != nil {
		return nil, err
	}
	outOfStep := set(registered)
	for i, health := range s.checkGates(ctx, slugsOf(live)) {
		slug := live[i].Slug
		if !outOfStep[slug] && registryErr == nil {
			registryErr = s.gate.Register(ctx, slug)
		}
		outOfStep[slug] = true
		at := sale.Position{Seq: health.Seq, Token: health.Token}
		if health.Ready && at == live[i].Position && !health.HasExpiredEscrow {
			delete(outOfStep, slug)
		}
	}
	return slices.Collect(maps.Keys(outOfStep)), registryErr
}

// Sync takes the steps of [Store.SyncStep] without a pause between them, for as long as they move the gate. So a
// rebuild does not wait for the next check after each step.
func (s *Store) Sync(ctx context.Context, slug string) error {
	for last := (gate.Status{}); ; {
		if err := s.SyncStep(ctx, slug); err != nil {
			return err
		}
		at, err := s.gate.Status(ctx, slug)
		if err != nil || at == last || at.Phase == gate.Closed || at.Phase.Complete() {
			return err
		}
		last = at
	}
}

// SyncStep takes a sale's gate a step towards being ready at its journal's head, whatever has become of either.
// Any number of processes may call it at once.
func (s *Store) SyncStep(ctx context.Context, slug string) error {
	// The gate is read first. Read second, it could seem ahead of the journal
	// only because someone else had moved both.
	at, err := s.gate.Status(ctx, slug)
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
		if _, err = s.catchUp(ctx, slug, at, current.Head.Seq); err != nil {
			return err
		}
		if s.gate.Check(ctx, []string{slug})[0].HasExpiredEscrow {
			return s.freeExpiredEscrows(ctx, slug)
		}
		return nil
	case at.Phase.Complete():
		return s.warmUp(ctx, slug, at)
	}
	const lease = 3 * timing.TimeSlice
	return s.gate.WithBuildLock(ctx, slug, lease, func() error { return s.build(ctx, current, at) })
}

// updateGate applies the journal to a whole gate, as far as entry target.
func (s *Store) updateGate(ctx context.Context, slug string, target int64) error {
	at, err := s.gate.Status(ctx, slug)
	if err == nil && at.Phase.Complete() {
		_, err = s.catchUp(ctx, slug, at, target)
	}
	return err
}

// errNoEntries says that MySQL, and not Redis, has kept a gate from catching up.
var errNoEntries = errors.New("MySQL has not delivered the entries that the gate lacks")

// catchUp applies the journal to the gate as far as entry target. It stops early at a gate that refuses an
// entry, and after one turn: a long rebuild goes on over several calls, and so holds up no other sale.
func (s *Store) catchUp(ctx context.Context, slug string, at gate.Status, target int64) (gate.Status, error) {
	for start := time.Now(); at.Seq < target && time.Since(start) < timing.TimeSlice; {
		entries, err := s.ledger.Entries(ctx, slug, at.Seq)
		if _, unreadable := errors.AsType[*sale.Error](err); err != nil && !unreadable {
			return at, fmt.Errorf("%w: %w", errNoEntries, err)
		}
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
func (s *Store) removeGate(ctx context.Context, slug string, at gate.Status) error {
	removed, err := s.gate.Reset(ctx, slug, at.Position)
	if !removed {
		return err
	}
	return errors.Join(s.cached.refreshSale(ctx, slug), s.gate.ForgetRefusals(ctx, slug), s.gate.Unregister(ctx, slug))
}
