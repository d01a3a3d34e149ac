package command

import (
	"context"
	"slices"
	"sync"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// recordEachAlone records the given receipts, and returns an error or nil for each receipt. Each sale gets its own
// transactions, and different sales are processed concurrently. If a sale's transactions fail or run for too long, the
// function returns an error for that sale's receipts without waiting until they are recorded.
func (r *Runner) recordEachAlone(ctx context.Context, names []ledger.ReceiptName) []error {
	newest := map[string]string{} // the ID of each sale's newest receipt
	for _, name := range names {
		newest[name.Sale] = max(newest[name.Sale], name.ID)
	}
	results := map[string]func() error{}
	for slug, id := range newest {
		result := make(chan error, 1)
		results[slug] = sync.OnceValue(func() error { return r.awaitUnlessBlocked(slug, result) })
		r.recording.Go(func() {
			// Every transaction has a timeout, so this goroutine ends even if nobody waits for its result.
			_, err := r.recordThrough(ctx, ledger.ReceiptName{Sale: slug, ID: id})
			result <- err
		})
	}
	failures := make([]error, len(names))
	for i, name := range names {
		failures[i] = results[name.Sale]()
	}
	return failures
}

func (r *Runner) awaitUnlessBlocked(slug string, result <-chan error) error {
	for ticks := time.Tick(timing.SlowTransaction / 4); ; {
		select {
		case err := <-result:
			return err
		case <-ticks:
		}
		if err := r.failures.blockingError(slug); err != nil {
			return err
		}
	}
}

// recordingResult is the outcome of one transaction that records a sale's receipts.
type recordingResult struct {
	nextID    string // the ID of the oldest receipt that is left to record, or "" if none is left
	published <-chan struct{}
}

// recordThrough records a sale's receipts up to and including the given receipt, in as many transactions as needed.
func (r *Runner) recordThrough(ctx context.Context, name ledger.ReceiptName) (published <-chan struct{}, err error) {
	for {
		result, err := r.saleRecordings.One(ctx, name.Sale, name.ID)
		if err != nil || result.nextID == "" || result.nextID > name.ID {
			return result.published, err
		}
	}
}

// recordSale runs one transaction on behalf of several concurrent callers. The argument "ids" lists the receipts that
// these callers are waiting for. The transaction records the sale's oldest receipts first, whether or not they are in
// "ids". One transaction records only a limited number of orders, so the receipts in "ids" may stay unrecorded.
func (r *Runner) recordSale(ctx context.Context, slug string, ids []string) ([]recordingResult, error) {
	if err := context.Cause(r.outdated); err != nil {
		return nil, err
	}
	start := time.Now()
	end := r.failures.track(slug)
	newest := ledger.ReceiptName{Sale: slug, ID: slices.Max(ids)}
	recording, err := r.ledger.RecordReceipts(ctx, newest, MaxPerTransaction)
	end(recording.Split, err)
	if err != nil {
		return nil, err
	}
	result := recordingResult{nextID: recording.Next, published: r.afterCommit(ctx, start, recording.Commit)}
	return slices.Repeat([]recordingResult{result}, len(ids)), nil
}
