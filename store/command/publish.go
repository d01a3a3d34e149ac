package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// UpdateGate applies the journal to a whole gate, as far as entry target.
func (s *Runner) UpdateGate(ctx context.Context, slug string, target int64) error {
	at, err := s.gate.Status(ctx, slug)
	if err == nil && at.Phase.Complete() {
		_, err = s.CatchUp(ctx, slug, at, target)
	}
	return err
}

// errNoEntries says that MySQL, and not Redis, has kept a gate from catching up.
var errNoEntries = errors.New("MySQL has not delivered the entries that the gate lacks")

// CatchUp applies the journal to the gate as far as entry target. It stops early at a gate that refuses an
// entry, and after one turn: a long rebuild goes on over several calls, and so holds up no other sale.
func (s *Runner) CatchUp(ctx context.Context, slug string, at gate.Status, target int64) (gate.Status, error) {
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

// startPublishing tells the gates and the cache of a transaction, in the background. It closes the channel after that.
func (s *Runner) startPublishing(ctx context.Context, commits []ledger.Commit) <-chan struct{} {
	published := make(chan struct{})
	// A repeat in a closed sale is published too, since its first commit may have gone unnoticed.
	commits = slices.DeleteFunc(commits, func(c ledger.Commit) bool { return len(c.Entries) == 0 && !c.Sale.Closed })
	if len(commits) == 0 {
		close(published)
		return published
	}
	lane := "" // for all transactions of several sales
	if len(commits) == 1 {
		lane = commits[0].Sale.Slug
	}
	s.publishing.Go(func() {
		defer close(published)
		if _, err := s.publications.One(context.WithoutCancel(ctx), lane, commits); err != nil {
			s.log.Warn("a commit has not reached Redis; a worker will apply it later", "error", err)
		}
	})
	return published
}

// publish applies the entries of some transactions to their gates, in one round trip.
func (s *Runner) publish(ctx context.Context, _ string, transactions [][]ledger.Commit) ([]struct{}, error) {
	commits := slices.Concat(transactions...)
	updates := make([]gate.Update, len(commits))
	for i, c := range commits {
		if !c.Sale.Closed {
			updates[i] = gate.Update{Sale: c.Sale.Slug, Entries: c.Entries}
		}
	}
	s.gate.ApplyAll(ctx, updates)
	var failures []error
	for i, c := range commits {
		failures = append(failures, s.finishUpdate(ctx, c, updates[i]), s.cached.AfterCommit(ctx, c.Sale.Slug, c))
	}
	return make([]struct{}, len(transactions)), errors.Join(failures...)
}

// finishUpdate fetches any earlier entries that the gate has lacked. A gate that is not whole is left to
// the gate sync job.
func (s *Runner) finishUpdate(ctx context.Context, c ledger.Commit, update gate.Update) error {
	if c.Sale.Closed {
		return s.gate.Close(ctx, c.Sale.Slug, c.Sale.Head)
	}
	if update.Err != nil || !update.At.Phase.Complete() {
		return update.Err
	}
	_, err := s.CatchUp(ctx, c.Sale.Slug, update.At, c.Sale.Head.Seq)
	return err
}
