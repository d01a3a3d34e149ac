package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	worthATransaction = MaxPerTransaction / 2
	// A shared transaction is bounded by the weight of its receipts, and by the number of its sales.
	maxSharedWeight = 2 * MaxPerTransaction
	maxSharedSales  = 250
	// A sale that was locked is tried again in each round. After lockedPatience it waits for its lock alone, if
	// there is room among the waiters. If there is none, its task fails after twice that time.
	lockedPatience = 500 * time.Millisecond
)

// roundInterval paces the rounds that have several sales. Otherwise every worker would keep asking for the locks that
// one worker has.
func roundInterval(names []ledger.ReceiptName) time.Duration {
	if slices.ContainsFunc(names, func(n ledger.ReceiptName) bool { return n.Sale != names[0].Sale }) {
		return 40 * time.Millisecond
	}
	return 0
}

// next is what to do about a receipt, after a round.
type next int

const (
	nothing   next = iota // the receipt is gone, or there is an error
	lookAgain             // a shared transaction may have recorded it, or had no room for its sale
	awaitLock             // its sale was locked
	recordAlone
)

type step struct {
	next next
	err  error
}

// RecordReceipts returns nil once the named receipts are gone, and records them if no other process does. It does not
// wait for a sale whose transactions are failing or standing still. It then records the other sales, and returns that
// sale's error.
func (s *Runner) RecordReceipts(ctx context.Context, left []ledger.ReceiptName) error {
	var failures []error
	var lockedSince time.Time
	for len(left) > 0 {
		steps, err := s.rounds.Do(ctx, "", left...)
		if err != nil {
			return err
		}
		var again, alone []ledger.ReceiptName
		for i, step := range steps {
			var lockedFor time.Duration
			if step.next == awaitLock {
				lockedSince = cmp.Or(lockedSince, time.Now())
				lockedFor = time.Since(lockedSince)
			}
			switch {
			case step.err != nil:
				failures = append(failures, step.err)
			case step.next == recordAlone, lockedFor > lockedPatience && s.failures.mayAwaitLock(left[i].Sale):
				alone = append(alone, left[i])
			case lockedFor > 2*lockedPatience:
				failures = append(failures, notRecorded(left[i].Sale, errBlocked))
			case step.next != nothing:
				again = append(again, left[i])
			}
		}
		for i, err := range s.recordEachAlone(ctx, alone) {
			if err != nil {
				failures = append(failures, notRecorded(alone[i].Sale, err))
			} else {
				again = append(again, alone[i]) // it is gone now, or stuck
			}
		}
		left = again
	}
	const mostShown = 5 // asynq stores the error with the task
	return errors.Join(failures[:min(len(failures), mostShown)]...)
}

func notRecorded(slug string, cause error) error {
	return fmt.Errorf("recording the orders of %s: %w", slug, cause)
}

// round finds out which of the receipts are still there, and runs one shared transaction for their sales.
func (s *Runner) round(ctx context.Context, _ string, names []ledger.ReceiptName) ([]step, error) {
	if err := context.Cause(s.outdated); err != nil {
		return nil, err
	}
	problems, err := s.ledger.FindReceipts(ctx, names)
	if err != nil {
		return nil, err
	}
	steps := make([]step, len(names))
	due := map[string]next{} // by slug
	isAnyDue := false
	for i, name := range names {
		problem, exists := problems[name]
		switch blocked := s.failures.blocked(name.Sale); {
		case !exists:
			// Its sale may have newer receipts. Recording those too keeps a crowd's sales in the same transactions.
			due[name.Sale] = recordAlone
		case problem != "":
			steps[i].err = errors.New(problem)
		case blocked != nil:
			steps[i].err = notRecorded(name.Sale, blocked)
		default:
			steps[i].next = lookAgain
			due[name.Sale] = recordAlone
			isAnyDue = true
		}
	}
	if isAnyDue && len(due) > 1 {
		if err := s.shareATransaction(ctx, due); err != nil {
			return nil, err
		}
	}
	for i, name := range names {
		if steps[i].next != nothing {
			steps[i].next = due[name.Sale]
		}
	}
	return steps, nil
}

// shareATransaction records as many of the due sales as one transaction takes, the longest waiting first. It changes
// what to do next about each sale that need not be recorded alone.
func (s *Runner) shareATransaction(ctx context.Context, due map[string]next) error {
	var candidates []string
	for slug := range due {
		if !s.failures.recent(slug) {
			candidates = append(candidates, slug)
			due[slug] = lookAgain
		}
	}
	inboxes, err := s.ledger.Inboxes(ctx, candidates)
	if err != nil {
		return err
	}
	slices.SortFunc(inboxes, func(a, b ledger.Inbox) int { return cmp.Compare(a.First, b.First) })
	var shared []ledger.Inbox
	weight := 0
	for _, inbox := range inboxes {
		switch {
		case inbox.Weight() >= worthATransaction:
			due[inbox.Sale] = recordAlone
		case weight < maxSharedWeight && len(shared) < maxSharedSales:
			shared = append(shared, inbox)
			weight += inbox.Weight()
		}
	}
	if len(shared) == 0 {
		return nil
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
			due[inbox.Sale] = recordAlone
		case !recording.Locked[inbox.Sale]:
			due[inbox.Sale] = awaitLock
		}
	}
	return nil
}

// recordEachAlone records the sales side by side, and waits for each only while its transactions move.
func (s *Runner) recordEachAlone(ctx context.Context, names []ledger.ReceiptName) []error {
	results := make([]chan error, len(names))
	for i, name := range names {
		results[i] = make(chan error, 1)
		s.recording.Go(func() { // its batches have deadlines
			_, err := s.recordThrough(ctx, name)
			results[i] <- err
		})
	}
	failures := make([]error, len(names))
	for i, name := range names {
		failures[i] = s.awaitUnlessBlocked(name.Sale, results[i])
	}
	return failures
}

func (s *Runner) awaitUnlessBlocked(slug string, result <-chan error) error {
	for ticks := time.Tick(timing.SlowTransaction / 4); ; {
		select {
		case err := <-result:
			return err
		case <-ticks:
		}
		if err := s.failures.blocked(slug); err != nil {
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
func (s *Runner) recordThrough(ctx context.Context, name ledger.ReceiptName) (published <-chan struct{}, err error) {
	for {
		r, err := s.recordings.One(ctx, name.Sale, name.ID)
		if err != nil || r.next == "" || r.next > name.ID {
			return r.published, err
		}
	}
}

// recordSale runs one transaction on a sale's receipts, for callers who wait for the receipts with these ids.
func (s *Runner) recordSale(ctx context.Context, slug string, ids []string) ([]recorded, error) {
	if err := context.Cause(s.outdated); err != nil {
		return nil, err
	}
	start := time.Now()
	end := s.failures.watch(slug)
	r, err := s.ledger.RecordReceipts(ctx, ledger.ReceiptName{Sale: slug, ID: slices.Max(ids)}, MaxPerTransaction)
	end(r.Split, err)
	if err != nil {
		return nil, err
	}
	return slices.Repeat([]recorded{{next: r.Next, published: s.committed(ctx, start, r.Commit)}}, len(ids)), nil
}

// RecordInbox records the receipts that a sale has now, however many come meanwhile. It passes over stuck receipts.
// It waits briefly for the gate, so that the caller does not find those orders still queued there.
func (s *Runner) RecordInbox(ctx context.Context, slug string) error {
	inboxes, err := s.ledger.Inboxes(ctx, []string{slug})
	if err != nil || len(inboxes) == 0 {
		return err
	}
	published, err := s.recordThrough(ctx, ledger.ReceiptName{Sale: slug, ID: inboxes[0].Last})
	if err != nil {
		return err
	}
	select {
	case <-published:
	case <-time.After(timing.BestEffortCall):
	}
	return nil
}
