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

// errJournalRead means that reading the journal from MySQL failed while a gate was being updated. It lets callers
// distinguish this failure from a Redis error.
var errJournalRead = errors.New("cannot read the gate's missing journal entries from MySQL")

// UpdateGate applies the sale's journal to its gate, up to entry number target. A gate that is not completely built is
// skipped.
func (r *Runner) UpdateGate(ctx context.Context, slug string, target int64) error {
	status, err := r.gate.Status(ctx, slug)
	if err == nil && status.Phase.Complete() {
		_, err = r.CatchUp(ctx, slug, status, target)
	}
	return err
}

// CatchUp applies the sale's journal to its gate, from the entry after status.Seq up to entry number target. It returns
// the gate's new status.
//
// CatchUp stops early if the gate refuses a journal entry, or after [timing.TimeSlice]. A long rebuild therefore takes
// several calls, and does not delay other sales.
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

// startPublishing applies the changes of one MySQL transaction to the gates and the cache, in the background. Each
// element of "commits" describes the changes to one sale. The returned channel is closed when the background work has
// succeeded or failed.
func (r *Runner) startPublishing(ctx context.Context, commits []ledger.Commit) <-chan struct{} {
	published := make(chan struct{})
	// If the transaction added no journal entries to a sale, that sale has not changed, so skip it.
	//
	// But never skip a closed sale, because the orders of closed sales are cached. An earlier attempt at the same
	// command may have changed an order in MySQL, and then failed to update the cache. The current attempt changes
	// nothing in MySQL, but it must still remove the outdated order from the cache.
	commits = slices.DeleteFunc(commits, func(c ledger.Commit) bool { return len(c.Entries) == 0 && !c.Sale.Closed })
	if len(commits) == 0 {
		close(published)
		return published
	}
	batchKey := "" // the key stays empty if the transaction changes several sales
	if len(commits) == 1 {
		batchKey = commits[0].Sale.Slug
	}
	r.publishing.Go(func() {
		defer close(published)
		if _, err := r.publishBatches.One(context.WithoutCancel(ctx), batchKey, commits); err != nil {
			r.log.Warn("cannot apply a commit to Redis; a worker will apply it later", "error", err)
		}
	})
	return published
}

// publish applies the journal entries of several transactions to their gates in one round trip, and updates the cache.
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

// finishUpdate completes the update of a gate after a commit. If the sale is closed, finishUpdate closes the gate. If
// the gate is still behind the journal, finishUpdate applies the missing journal entries, up to and including the
// commit. A gate that is not completely built is skipped. A worker's periodic job will update that gate.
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
