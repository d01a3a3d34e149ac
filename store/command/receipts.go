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
	// minSoloWeight is the weight of receipts from which a sale is recorded alone.
	minSoloWeight = MaxPerTransaction / 2
	// A shared transaction is bounded by the weight of its receipts, and by the number of its sales.
	maxSharedWeight = 2 * MaxPerTransaction
	maxSharedSales  = 250
	// A sale that was locked is tried again in each round. After lockRetryTime it waits for its lock alone, if
	// there is room among the waiters. If there is none, its task fails after twice that time.
	lockRetryTime = 500 * time.Millisecond
)

// roundInterval paces the rounds that have several sales. Otherwise every worker would keep asking for the locks that
// one worker has.
func roundInterval(names []ledger.ReceiptName) time.Duration {
	if slices.ContainsFunc(names, func(n ledger.ReceiptName) bool { return n.Sale != names[0].Sale }) {
		return 40 * time.Millisecond
	}
	return 0
}

// receiptAction is what to do about a receipt, after a round.
type receiptAction int

const (
	noAction   receiptAction = iota // the receipt is gone, or there is an error
	checkAgain                      // a shared transaction may have recorded it, or had no room for its sale
	awaitLock                       // its sale was locked
	recordAlone
)

type roundResult struct {
	action receiptAction
	err    error
}

// RecordReceipts returns nil once the named receipts are gone, and records them if no other process does. It does not
// wait for a sale whose transactions are failing or standing still. It then records the other sales, and returns that
// sale's error.
func (r *Runner) RecordReceipts(ctx context.Context, remaining []ledger.ReceiptName) error {
	var failures []error
	var lockedSince time.Time
	for len(remaining) > 0 {
		results, err := r.receiptRounds.Do(ctx, "", remaining...)
		if err != nil {
			return err
		}
		var again, alone []ledger.ReceiptName
		for i, result := range results {
			var lockedFor time.Duration
			if result.action == awaitLock {
				lockedSince = cmp.Or(lockedSince, time.Now())
				lockedFor = time.Since(lockedSince)
			}
			switch {
			case result.err != nil:
				failures = append(failures, result.err)
			case result.action == recordAlone, lockedFor > lockRetryTime && r.failures.mayAwaitLock(remaining[i].Sale):
				alone = append(alone, remaining[i])
			case lockedFor > 2*lockRetryTime:
				failures = append(failures, notRecorded(remaining[i].Sale, errBlocked))
			case result.action != noAction:
				again = append(again, remaining[i])
			}
		}
		for i, err := range r.recordEachAlone(ctx, alone) {
			if err != nil {
				failures = append(failures, notRecorded(alone[i].Sale, err))
			} else {
				again = append(again, alone[i]) // it is gone now, or stuck
			}
		}
		remaining = again
	}
	const maxErrors = 5 // asynq stores the error with the task
	return errors.Join(failures[:min(len(failures), maxErrors)]...)
}

// RecordAllReceipts records the receipts that a sale has now, however many come meanwhile. It passes over stuck receipts.
// It waits briefly for the gate, so that the caller does not find those orders still queued there.
func (r *Runner) RecordAllReceipts(ctx context.Context, slug string) error {
	inboxes, err := r.ledger.Inboxes(ctx, []string{slug})
	if err != nil || len(inboxes) == 0 {
		return err
	}
	published, err := r.recordThrough(ctx, ledger.ReceiptName{Sale: slug, ID: inboxes[0].Last})
	if err != nil {
		return err
	}
	select {
	case <-published:
	case <-time.After(timing.BestEffortCall):
	}
	return nil
}

func notRecorded(slug string, cause error) error {
	return fmt.Errorf("recording the orders of %s: %w", slug, cause)
}

// runRound finds out which of the receipts are still there, and runs one shared transaction for their sales.
func (r *Runner) runRound(ctx context.Context, _ string, names []ledger.ReceiptName) ([]roundResult, error) {
	if err := context.Cause(r.outdated); err != nil {
		return nil, err
	}
	problems, err := r.ledger.FindReceipts(ctx, names)
	if err != nil {
		return nil, err
	}
	results := make([]roundResult, len(names))
	actions := map[string]receiptAction{} // by slug
	anyToRecord := false
	for i, name := range names {
		problem, exists := problems[name]
		switch blocked := r.failures.blockingError(name.Sale); {
		case !exists:
			// Its sale may have newer receipts. Recording those too keeps a crowd's sales in the same transactions.
			actions[name.Sale] = recordAlone
		case problem != "":
			results[i].err = errors.New(problem)
		case blocked != nil:
			results[i].err = notRecorded(name.Sale, blocked)
		default:
			results[i].action = checkAgain
			actions[name.Sale] = recordAlone
			anyToRecord = true
		}
	}
	if anyToRecord && len(actions) > 1 {
		if err := r.recordTogether(ctx, actions); err != nil {
			return nil, err
		}
	}
	for i, name := range names {
		if results[i].action != noAction {
			results[i].action = actions[name.Sale]
		}
	}
	return results, nil
}

// recordTogether records as many of the due sales as one transaction takes, the longest waiting first. It changes
// what to do next about each sale that need not be recorded alone.
func (r *Runner) recordTogether(ctx context.Context, actions map[string]receiptAction) error {
	var candidates []string
	for slug := range actions {
		if !r.failures.isQuarantined(slug) {
			candidates = append(candidates, slug)
			actions[slug] = checkAgain
		}
	}
	inboxes, err := r.ledger.Inboxes(ctx, candidates)
	if err != nil {
		return err
	}
	slices.SortFunc(inboxes, func(a, b ledger.Inbox) int { return cmp.Compare(a.First, b.First) })
	var shared []ledger.Inbox
	weight := 0
	for _, inbox := range inboxes {
		switch {
		case inbox.Weight() >= minSoloWeight:
			actions[inbox.Sale] = recordAlone
		case weight < maxSharedWeight && len(shared) < maxSharedSales:
			shared = append(shared, inbox)
			weight += inbox.Weight()
		}
	}
	if len(shared) == 0 {
		return nil
	}
	start := time.Now()
	recording, err := r.ledger.RecordTogether(ctx, shared)
	if err == nil {
		r.afterCommit(ctx, start, recording.Commits...)
	} else {
		r.log.Warn("a transaction of several sales has failed, so each of them is recorded alone", "error", err)
	}
	for _, inbox := range shared {
		switch {
		case err != nil:
			actions[inbox.Sale] = recordAlone
		case !recording.Locked[inbox.Sale]:
			actions[inbox.Sale] = awaitLock
		}
	}
	return nil
}
