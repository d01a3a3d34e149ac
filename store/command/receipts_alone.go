package command

import (
	"context"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// recordEachAlone records the sales side by side, and waits for each only while its transactions move.
func (r *Runner) recordEachAlone(ctx context.Context, names []ledger.ReceiptName) []error {
	results := make([]chan error, len(names))
	for i, name := range names {
		results[i] = make(chan error, 1)
		r.recording.Go(func() { // its batches have deadlines
			_, err := r.recordThrough(ctx, name)
			results[i] <- err
		})
	}
	failures := make([]error, len(names))
	for i, name := range names {
		failures[i] = r.awaitUnlessBlocked(name.Sale, results[i])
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

// recordingResult is the outcome of one transaction on a sale's receipts.
type recordingResult struct {
	nextID    string // the id of the first receipt that it has left, or ""
	published <-chan struct{}
}

// recordThrough records a sale's receipts up to the named one, in as many transactions as that takes.
func (r *Runner) recordThrough(ctx context.Context, name ledger.ReceiptName) (published <-chan struct{}, err error) {
	for {
		result, err := r.saleRecordings.One(ctx, name.Sale, name.ID)
		if err != nil || result.nextID == "" || result.nextID > name.ID {
			return result.published, err
		}
	}
}

// recordSale runs one transaction on a sale's receipts, for callers who wait for the receipts with these ids.
func (r *Runner) recordSale(ctx context.Context, slug string, ids []string) ([]recordingResult, error) {
	if err := context.Cause(r.outdated); err != nil {
		return nil, err
	}
	start := time.Now()
	end := r.failures.track(slug)
	recording, err := r.ledger.RecordReceipts(ctx, ledger.ReceiptName{Sale: slug, ID: slices.Max(ids)}, MaxPerTransaction)
	end(recording.Split, err)
	if err != nil {
		return nil, err
	}
	return slices.Repeat([]recordingResult{{nextID: recording.Next, published: r.afterCommit(ctx, start, recording.Commit)}}, len(ids)), nil
}
