package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/gate"
)

const (
	// settleTime is how long a rebuilt gate stays shut, so that doors can hand in
	// the reservations that Redis forgot before their units are offered again.
	settleTime = 3 * time.Second

	// A long rebuild goes on over several calls, and so holds up no other sale.
	catchUpTime = time.Second
	buildLease  = 3 * time.Second
)

// Follow brings a sale's gate in step with its journal, whatever has become of
// either. Any number of processes may call it at once.
func (s *Store) Follow(ctx context.Context, slug string) error {
	// The gate is read first. Read second, it could seem ahead of the journal
	// only because someone else had moved both.
	at := s.Gate.Standings(ctx, []string{slug})[0]
	if at.Phase == "" {
		return fmt.Errorf("the gate of %s cannot be read", slug)
	}
	current, err := s.Ledger.Sale(ctx, slug)
	switch {
	case errors.Is(err, sale.ErrSaleNotFound):
		if at.Seq > 0 {
			s.log.Error("removing the gate of a sale that MySQL does not know; unless it was a rehearsal, MySQL has lost it",
				"sale", slug, "gate_entry", at.Seq)
		}
		return s.removeGate(ctx, slug, at)
	case err != nil:
		return err
	case current.Closed:
		return errors.Join(s.cached.refreshSale(ctx, slug), s.Gate.Close(ctx, slug, current.Head))
	}

	sound, err := s.vet(ctx, current, at)
	if err != nil {
		return err
	}
	if !sound {
		return s.discard(ctx, slug, at) // and the next call builds it anew
	}
	if at.Phase.Whole() {
		_, err = s.catchUp(ctx, slug, at, current.Head.Seq)
		return err
	}
	return s.Gate.Build(ctx, slug, buildLease, func() error { return s.build(ctx, current, at) })
}

// Rebuild builds a sale's gate anew, and returns when it is whole.
func (s *Store) Rebuild(ctx context.Context, slug string) error {
	if _, err := s.Ledger.Sale(ctx, slug); err != nil {
		return err
	}
	err := s.Gate.Condemn(ctx, slug)
	for ticks := time.Tick(50 * time.Millisecond); err == nil; <-ticks {
		err = s.Follow(ctx, slug)
		if phase := s.Gate.Standings(ctx, []string{slug})[0].Phase; phase.Whole() || phase == gate.Closed {
			break
		}
	}
	return err
}

// Sound reports whether the sale's gate shows no sign of a restore. If Redis does
// not answer, there is none.
func (s *Store) Sound(ctx context.Context, current sale.Sale) (bool, error) {
	briefly, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	return s.inJournal(ctx, current, s.Gate.Standings(briefly, []string{current.Slug})[0].Position)
}

func (s *Store) inJournal(ctx context.Context, current sale.Sale, at sale.Position) (bool, error) {
	if at.Seq == 0 || at == current.Head {
		return true, nil
	}
	return s.Ledger.Knows(ctx, current.Slug, at)
}

// vet reports whether the gate can go on from where it stands. It pauses a sale
// whose gate has seen entries that the journal no longer has.
func (s *Store) vet(ctx context.Context, current sale.Sale, at gate.Standing) (sound bool, err error) {
	switch known, err := s.inJournal(ctx, current, at.Position); {
	case err != nil:
		return false, err
	case !known || at.Phase == gate.Closed:
		// The pause comes before the rebuild, so that no crash can reopen the sale.
		pause := sale.Configure{By: sale.ByWorker, Restored: true, Paused: new(true)}
		if _, err := s.Do(ctx, current.Slug, pause); err != nil {
			return false, fmt.Errorf("pausing a restored sale: %w", err)
		}
		s.metrics.Restores.Inc()
		s.log.Error("MySQL has lost changes that it had committed, as after a restore; the sale is paused",
			"sale", current.Slug, "gate_entry", at.Seq)
		return false, nil
	case at.Phase == gate.Dirty:
		s.log.Warn("the gate is dirty, and will be rebuilt", "sale", current.Slug)
		return false, nil
	}
	return true, nil
}

// discard removes a gate that is still at its position. The reservations in it
// are recorded first, as far as they can be read; their doors remember the rest.
func (s *Store) discard(ctx context.Context, slug string, at gate.Standing) error {
	pending, err := s.Gate.Pending(ctx, slug)
	if err != nil && !gate.Broken(err) {
		return err
	}
	for orders := range slices.Chunk(slices.Collect(maps.Values(pending)), MaxCommands) {
		if err := s.Record(ctx, slug, orders); err != nil {
			return err
		}
	}
	_, err = s.Gate.Reset(ctx, slug, at.Position)
	return err
}

func (s *Store) build(ctx context.Context, current sale.Sale, at gate.Standing) error {
	slug := current.Slug
	at, err := s.catchUp(ctx, slug, at, current.Head.Seq)
	if err != nil || at.Seq < current.Head.Seq {
		return err // the next call goes on from here
	}
	opened, err := s.Gate.Open(ctx, slug, at.Position, settleTime)
	if !opened {
		return err
	}
	s.metrics.Rebuilds.Inc()
	s.log.Info("rebuilt the gate", "sale", slug, "entries", at.Seq)
	return s.cached.refreshSale(ctx, slug)
}

// catchUp applies the journal to the gate as far as entry target. It stops early
// at a gate that refuses an entry, and after catchUpTime.
func (s *Store) catchUp(ctx context.Context, slug string, at gate.Standing, target int64) (gate.Standing, error) {
	for start := time.Now(); at.Seq < target && time.Since(start) < catchUpTime; {
		entries, err := s.Ledger.Entries(ctx, slug, at.Seq)
		if err != nil || len(entries) == 0 {
			return at, err
		}
		if at, err = s.Gate.Apply(ctx, slug, entries...); err != nil || at.Seq < entries[len(entries)-1].Seq {
			return at, err
		}
	}
	return at, nil
}

// removeGate removes the gate of a sale that the ledger does not know.
func (s *Store) removeGate(ctx context.Context, slug string, at gate.Standing) error {
	if removed, err := s.Gate.Reset(ctx, slug, at.Position); !removed {
		return err
	}
	return errors.Join(s.cached.refreshSale(ctx, slug), s.Gate.ForgetRefusals(ctx, slug), s.Gate.Unregister(ctx, slug))
}
