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

// This file moves orders from receipts into the ledger. A sale with many receipts gets its own transaction, which waits
// for the sale's row lock. Sales with few receipts share one transaction, because small transactions would spend most
// of their time on overhead. For the same reason, a transaction does not record only the receipts that the caller asked
// for. It also records other receipts of the same sales.
//
// RecordReceipts repeats two steps. The first step, called a round, checks which receipts still exist and may run one
// shared transaction. The second step runs the transactions of the sales that need their own.

const (
	// A sale gets a transaction of its own if the estimated cost of recording its receipts is at least minSoloWeight.
	// [ledger.Weight] computes this cost from the number of orders and their size.
	minSoloWeight = MaxPerTransaction / 2
	// These two constants limit a transaction that records the receipts of several sales. maxSharedWeight limits the
	// estimated cost (see [ledger.Weight]), and maxSharedSales limits the number of sales.
	maxSharedWeight = 2 * MaxPerTransaction
	maxSharedSales  = 250
	// A transaction that covers several sales skips any sale whose row is locked. lockRetryTime is how long such a sale
	// is retried in later shared transactions. After that time, the sale gets its own transaction, which waits for the
	// lock.
	//
	// Only a few transactions may wait for locks at once. While that limit is reached, the sale is still retried in
	// shared transactions. If the row is still locked after 2*lockRetryTime, RecordReceipts reports an error.
	lockRetryTime = 500 * time.Millisecond
)

// roundInterval returns the minimum time between the starts of two attempts to record receipts (calls to runRound).
//
// Receipts of several sales share a transaction that skips locked rows instead of waiting. Without a delay, a worker
// would retry those rows in a busy loop. Receipts of a single sale need no delay, because their transaction waits for
// the lock.
func roundInterval(names []ledger.ReceiptName) time.Duration {
	if slices.ContainsFunc(names, func(n ledger.ReceiptName) bool { return n.Sale != names[0].Sale }) {
		return 40 * time.Millisecond
	}
	return 0
}

// receiptAction is what [Runner.RecordReceipts] must do next about a receipt.
type receiptAction int

const (
	noAction    receiptAction = iota // the receipt is already deleted, or could not be recorded
	checkAgain                       // look for the receipt again; if it was just recorded, it has been deleted
	awaitLock                        // try again, because another transaction has locked the sale's row
	recordAlone                      // the sale needs a transaction of its own
)

type roundResult struct {
	action receiptAction
	err    error
}

// RecordReceipts moves the orders from the given receipts into the ledger, unless another process does so first. A
// receipt is deleted when its orders are recorded. The result is nil once all the given receipts are deleted.
//
// If one sale's transactions are failing or blocked, RecordReceipts does not wait for that sale. It records the
// receipts of the other sales, and returns the failing sale's error.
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
			case result.action == recordAlone,
				lockedFor > lockRetryTime && r.failures.mayAwaitLock(remaining[i].Sale):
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
				// The next loop iteration checks whether the receipt was deleted, or was marked as impossible to
				// record.
				again = append(again, alone[i])
			}
		}
		remaining = again
	}
	const maxErrors = 5 // asynq stores the error text with the task, so the text must stay short
	return errors.Join(failures[:min(len(failures), maxErrors)]...)
}

// RecordAllReceipts records the sale's current receipts, and does not wait for new receipts. Receipts that are marked
// as impossible to record are skipped. The function then waits briefly for the gate to be updated, so that the gate
// does not show the recorded orders as queued.
func (r *Runner) RecordAllReceipts(ctx context.Context, slug string) error {
	inboxes, err := r.ledger.ReceiptSummaries(ctx, []string{slug})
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

// runRound checks which of the receipts still exist. If the receipts belong to several sales, runRound then tries to
// record them in one shared transaction. For each receipt, the result tells the caller what is left to do: nothing, try
// again, or record the receipt's sale in a separate transaction.
func (r *Runner) runRound(ctx context.Context, _ string, names []ledger.ReceiptName) ([]roundResult, error) {
	if err := context.Cause(r.outdated); err != nil {
		return nil, err
	}
	problems, err := r.ledger.FindReceipts(ctx, names)
	if err != nil {
		return nil, err
	}
	results := make([]roundResult, len(names))
	actions := map[string]receiptAction{} // the next action for each sale, by slug
	anyToRecord := false
	for i, name := range names {
		problem, exists := problems[name]
		switch blocked := r.failures.blockingError(name.Sale); {
		case !exists:
			// This receipt is already recorded, but the sale may have newer receipts. Add the sale to the map
			// "actions", so that the shared transaction below can record those receipts too. Otherwise they would need
			// extra, small transactions later. The value stored here is only a default.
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

// recordTogether records the receipts of as many sales as fit into one transaction, starting with the sale that has
// waited longest. It chooses from the sales whose slugs are keys in the map "actions". It also updates that map, to
// tell the caller what to do next for each sale.
func (r *Runner) recordTogether(ctx context.Context, actions map[string]receiptAction) error {
	var candidates []string
	for slug := range actions {
		if !r.failures.isQuarantined(slug) {
			candidates = append(candidates, slug)
			actions[slug] = checkAgain
		}
	}
	inboxes, err := r.ledger.ReceiptSummaries(ctx, candidates)
	if err != nil {
		return err
	}
	slices.SortFunc(inboxes, func(a, b ledger.ReceiptSummary) int { return cmp.Compare(a.First, b.First) })
	var shared []ledger.ReceiptSummary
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
		r.log.Warn("a transaction for several sales failed, so each sale is recorded separately", "error", err)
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
