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

// errJournalRead says that MySQL, and not Redis, has kept a gate from catching up.
var errJournalRead = errors.New("MySQL has not delivered the entries that the gate lacks")

// UpdateGate applies the journal to a whole gate, as far as entry target.
func (r *Runner) UpdateGate(ctx context.Context, slug string, target int64) error {
	status, err := r.gate.Status(ctx, slug)
	if err == nil && status.Phase.Complete() {
		_, err = r.CatchUp(ctx, slug, status, target)
	}
	return err
}

// CatchUp applies the journal to the gate as far as entry target. It stops early at a gate that refuses an
// entry, and after one turn: a long rebuild goes on over several calls, and so holds up no other sale.
func (r *Runner) CatchUp(ctx context.Context, slug string, status gate.Status, target int64) (gate.Status, error) {
	for start := time.Now(); status.Seq < target && time.Since(start) < timing.TimeSlice; {
		entries, err := r.ledger.Entries(ctx, slug, status.Seq)
		if _, unreadable := errors.AsType[*sale.Error](err); err != nil && !unreadable {
			return status, fmt.Errorf("%w: %w", errJournalRead, err)
		}
		if err != nil || len(entries) == 0 {
			return status, err
		}
		status, err = r.gate.Apply(ctx, slug, entries...)
		if err != nil || status.Seq < entries[len(entries)-1].Seq {
			return status, err
		}
	}
	return status, nil
}

// startPublishing tells the gates and the cache of a transaction, in the background. It closes the channel after that.
func (r *Runner) startPublishing(ctx context.Context, commits []ledger.Commit) <-chan struct{} {
	published := make(chan struct{})
	// A repeat in a closed sale is published too, since its first commit may have gone unnoticed.
	commits = slices.DeleteFunc(commits, func(c ledger.Commit) bool { return len(c.Entries) == 0 && !c.Sale.Closed })
	if len(commits) == 0 {
		close(published)
		return published
	}
	batchKey := "" // for all transactions of several sales
	if len(commits) == 1 {
		batchKey = commits[0].Sale.Slug
	}
	r.publishing.Go(func() {
		defer close(published)
		if _, err := r.publishBatches.One(context.WithoutCancel(ctx), batchKey, commits); err != nil {
			r.log.Warn("a commit has not reached Redis; a worker will apply it later", "error", err)
		}
	})
	return published
}

// publish applies the entries of some transactions to their gates, in one round trip.
func (r *Runner) publish(ctx context.Context, _ string, transactions [][]ledger.Commit) ([]struct{}, error) {
	commits := slices.Concat(transactions...)
	updates := make([]gate.Update, len(commits))
	for i, c := range commits {
		if !c.Sale.Closed {
			updates[i] = gate.Update{Sale: c.Sale.Slug, Entries: c.Entries}
		}
	}
	r.gate.ApplyAll(ctx, updates)
	var failures []error
	for i, c := range commits {
		failures = append(failures, r.finishUpdate(ctx, c, updates[i]), r.cached.AfterCommit(ctx, c.Sale.Slug, c))
	}
	return make([]struct{}, len(transactions)), errors.Join(failures...)
}

// finishUpdate fetches any earlier entries that the gate has lacked. A gate that is not whole is left to
// the gate sync job.
func (r *Runner) finishUpdate(ctx context.Context, c ledger.Commit, update gate.Update) error {
	if c.Sale.Closed {
		return r.gate.Close(ctx, c.Sale.Slug, c.Sale.Head)
	}
	if update.Err != nil || !update.At.Phase.Complete() {
		return update.Err
	}
	_, err := r.CatchUp(ctx, c.Sale.Slug, update.At, c.Sale.Head.Seq)
	return err
}
