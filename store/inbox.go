package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// A sale with many receipts is recorded alone, in a transaction that waits for the sale's lock. Sales with few receipts
// share a transaction, since its fixed cost would otherwise be most of the work. Either way, the process that gets a
// sale's lock records all that is waiting, whichever tasks it came for.

const (
	// worthATransaction is the weight of receipts from which a sale is recorded alone.
	worthATransaction = MaxCommands / 2
	// A shared transaction is bounded by the weight of its receipts, and by the number of its sales.
	maxSharedWeight = 2 * MaxCommands
	maxSharedSales  = 250
	// A sale that was locked is tried again after lockedPause. After lockedPatience it waits for its lock alone.
	lockedPause    = 15 * time.Millisecond
	lockedPatience = 300 * time.Millisecond
)

// wanted is a receipt that somebody waits for.
type wanted struct {
	ReceiptName
	// covered says that a transaction has taken the sale's receipts up to this one, so it is either gone or stuck.
	covered bool
}

// next is what to do about a wanted receipt, after a round.
type next int

const (
	nothing      next = iota // the receipt is gone, or there is an error
	anotherRound             // the shared transaction had no room for its sale
	confirm                  // the shared transaction has covered it
	awaitLock                // its sale was locked
	recordAlone
)

type step struct {
	next next
	err  error
}

// RecordReceipts returns nil once the named receipts are gone, and records them if no other process does. It does not
// wait for a sale whose transactions are failing or standing still. It then records the other sales, and returns that
// sale's error.
func (s *Store) RecordReceipts(ctx context.Context, names []ReceiptName) error {
	left := make([]wanted, len(names))
	for i, name := range names {
		left[i].ReceiptName = name
	}
	var failures []error
	var lockedSince time.Time
	for len(left) > 0 {
		steps, err := s.rounds.Do(ctx, "", left...)
		if err != nil {
			return err
		}
		var again, alone []wanted
		var pause time.Duration
		for i, step := range steps {
			w := left[i]
			if step.next == awaitLock {
				lockedSince = cmp.Or(lockedSince, time.Now())
				pause = lockedPause
			}
			switch {
			case step.err != nil:
				failures = append(failures, step.err)
			case step.next == recordAlone, step.next == awaitLock && time.Since(lockedSince) > lockedPatience:
				alone = append(alone, w)
			case step.next != nothing:
				w.covered = step.next == confirm
				again = append(again, w)
			}
		}
		covered, errs := s.recordEachAlone(ctx, alone)
		left = append(again, covered...)
		failures = append(failures, errs...)
		time.Sleep(pause)
	}
	const mostShown = 5 // asynq stores the error with the task
	return errors.Join(failures[:min(len(failures), mostShown)]...)
}

// round finds out which of the wanted receipts are still there, and runs one shared transaction.
func (s *Store) round(ctx context.Context, _ string, all []wanted) ([]step, error) {
	if err := context.Cause(s.outdated); err != nil {
		return nil, err
	}
	steps := make([]step, len(all))
	slugs := map[string]bool{}
	for i, w := range all {
		if err := s.troubles.blocked(w.Sale); err != nil && !w.covered {
			steps[i].err = fmt.Errorf("recording the orders of %s: %w", w.Sale, err)
		} else {
			slugs[w.Sale] = true
		}
	}
	inboxes, err := s.ledger.Inboxes(ctx, slices.Collect(maps.Keys(slugs)))
	if err != nil {
		return nil, err
	}
	due := map[string]ledger.Inbox{}
	for i, w := range all {
		inbox := inboxes[w.Sale]
		if steps[i].err == nil && inbox.Stuck > 0 {
			steps[i].err = s.ledger.Problem(ctx, w.ReceiptName)
		}
		if steps[i].err == nil && !w.covered && inbox.First != "" && inbox.First <= w.ID {
			due[w.Sale] = inbox
			steps[i].next = anotherRound
		}
	}
	outcomes := s.recordDue(ctx, slices.Collect(maps.Values(due)))
	for i, w := range all {
		if outcome, ok := outcomes[w.Sale]; ok && steps[i].next == anotherRound {
			steps[i].next = outcome
		}
	}
	return steps, nil
}

// recordDue records as many of the inboxes as one shared transaction takes, the oldest first. It returns what to do
// next about each sale, and leaves out the sales that need another round.
func (s *Store) recordDue(ctx context.Context, due []ledger.Inbox) map[string]next {
	slices.SortFunc(due, func(a, b ledger.Inbox) int { return cmp.Compare(a.First, b.First) })
	outcomes := map[string]next{}
	var shared []ledger.Inbox
	weight := 0
	for _, inbox := range due {
		switch {
		case len(due) == 1 || inbox.Weight() >= worthATransaction || s.troubles.recent(inbox.Sale):
			outcomes[inbox.Sale] = recordAlone
		case weight < maxSharedWeight && len(shared) < maxSharedSales:
			shared = append(shared, inbox)
			weight += inbox.Weight()
		}
	}
	if len(shared) == 0 {
		return outcomes
	}
	start := time.Now()
	recording, err := s.ledger.RecordTogether(ctx, shared)
	if err == nil {
		s.committed(ctx, start, recording.Commits...)
	} else {
		s.log.Warn("a transaction of several sales has failed, so each of them is recorded alone", "error", err)
	}
	for _, inbox := range shared {
		switch {
		case err != nil:
			outcomes[inbox.Sale] = recordAlone
		case !recording.Locked[inbox.Sale]:
			outcomes[inbox.Sale] = awaitLock
		case recording.Whole:
			outcomes[inbox.Sale] = confirm
		}
	}
	return outcomes
}

// recordEachAlone records the sales side by side, and waits for each only while its transactions move.
func (s *Store) recordEachAlone(ctx context.Context, all []wanted) (covered []wanted, failures []error) {
	results := make([]chan error, len(all))
	for i, w := range all {
		results[i] = make(chan error, 1)
		s.recording.Go(func() { // its batches have deadlines
			_, err := s.recordThrough(ctx, w.ReceiptName)
			results[i] <- err
		})
	}
	for i, w := range all {
		if err := s.awaitUnlessBlocked(w.Sale, results[i]); err != nil {
			failures = append(failures, fmt.Errorf("recording the orders of %s: %w", w.Sale, err))
		} else {
			covered = append(covered, wanted{ReceiptName: w.ReceiptName, covered: true})
		}
	}
	return covered, failures
}

func (s *Store) awaitUnlessBlocked(slug string, result <-chan error) error {
	for ticks := time.Tick(timing.Stuck / 4); ; {
		select {
		case err := <-result:
			return err
		case <-ticks:
		}
		if err := s.troubles.blocked(slug); err != nil {
			return err
		}
	}
}

// recorded is the outcome of one transaction on a sale's receipts.
type recorded struct {
	next      string // the id of the first receipt that it has left, or ""
	published <-chan struct{}
}

// recordThrough records a sale's receipts up to the named one, in as many transactions as that takes.
func (s *Store) recordThrough(ctx context.Context, name ReceiptName) (published <-chan struct{}, err error) {
	for {
		r, err := s.recordings.One(ctx, name.Sale, name.ID)
		if err != nil || r.next == "" || r.next > name.ID {
			return r.published, err
		}
	}
}

// recordSale runs one transaction on a sale's receipts, for callers who wait for the receipts with these ids.
func (s *Store) recordSale(ctx context.Context, slug string, ids []string) ([]recorded, error) {
	if err := context.Cause(s.outdated); err != nil {
		return nil, err
	}
	start := time.Now()
	end := s.troubles.watch(slug)
	r, err := s.ledger.RecordReceipts(ctx, ReceiptName{Sale: slug, ID: slices.Max(ids)}, MaxCommands)
	end(r.Split, err)
	if err != nil {
		return nil, err
	}
	return slices.Repeat([]recorded{{next: r.Next, published: s.committed(ctx, start, r.Commit)}}, len(ids)), nil
}

// recordInbox records the receipts that a sale has now, however many come meanwhile. It passes over stuck receipts.
// It waits briefly for the gate, so that the caller does not find those orders still queued there.
func (s *Store) recordInbox(ctx context.Context, slug string) error {
	inboxes, err := s.ledger.Inboxes(ctx, []string{slug})
	if err != nil || inboxes[slug].First == "" {
		return err
	}
	published, err := s.recordThrough(ctx, ReceiptName{Sale: slug, ID: inboxes[slug].Last})
	if err != nil {
		return err
	}
	select {
	case <-published:
	case <-time.After(timing.Glance):
	}
	return nil
}
