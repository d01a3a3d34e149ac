package store

import (
	"context"
	"errors"
	"slices"

	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// startPublishing tells the gates and the cache of a transaction, in the background. It closes the channel after that.
func (s *Store) startPublishing(ctx context.Context, commits []ledger.Commit) <-chan struct{} {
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
func (s *Store) publish(ctx context.Context, _ string, transactions [][]ledger.Commit) ([]struct{}, error) {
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
		failures = append(failures, s.finishUpdate(ctx, c, updates[i]), s.cached.afterCommit(ctx, c.Sale.Slug, c))
	}
	return make([]struct{}, len(transactions)), errors.Join(failures...)
}

// finishUpdate fetches any earlier entries that the gate has lacked. A gate that is not whole is left to
// [Store.SyncStep].
func (s *Store) finishUpdate(ctx context.Context, c ledger.Commit, update gate.Update) error {
	if c.Sale.Closed {
		return s.gate.Close(ctx, c.Sale.Slug, c.Sale.Head)
	}
	if update.Err != nil || !update.At.Phase.Complete() {
		return update.Err
	}
	_, err := s.catchUp(ctx, c.Sale.Slug, update.At, c.Sale.Head.Seq)
	return err
}
