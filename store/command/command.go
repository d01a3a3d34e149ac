// Package command is the path of every change to a sale. It runs commands in the ledger in batches, takes the escrows
// that they need, and applies the new journal entries to the gate. It also records the orders in receipts.
package command

import (
	"context"
	"log/slog"
	"sync"

	"doorbuster/internal/batch"
	"doorbuster/internal/metrics"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/cached"
	"doorbuster/store/gate"
	"doorbuster/store/internal/parts"
	"doorbuster/store/ledger"
)

// MaxPerTransaction is the most commands in one transaction. A command that records a large order counts as several.
const MaxPerTransaction = 1000

// Runner runs the commands of one process.
type Runner struct {
	ledger   *ledger.Ledger
	gate     *gate.Gate
	cached   cached.Values
	log      *slog.Logger
	metrics  *metrics.Metrics
	outdated context.Context

	commits        *batch.Batcher[sale.Command, commandResult]
	publishBatches *batch.Batcher[[]ledger.Commit, struct{}]
	publishing     sync.WaitGroup
	recording      sync.WaitGroup
	receiptRounds  *batch.Batcher[ledger.ReceiptName, roundResult]
	saleRecordings *batch.Batcher[string, recordingResult]
	failures       *saleFailures
}

// New returns the Runner of an installation.
func New(p parts.Parts) *Runner {
	r := &Runner{
		ledger:   p.Ledger,
		gate:     p.Gate,
		cached:   p.Cached,
		log:      p.Log,
		metrics:  p.Metrics,
		outdated: p.Outdated,
	}
	// With many busy sales, few transactions at once make each of them large.
	commits := batch.Limits{Size: MaxPerTransaction, Waiting: 128, Running: 2, Timeout: timing.Commit}
	r.commits = batch.New(commits, r.commitBatch)
	r.commits.Weigh = weigh
	r.receiptRounds = batch.New(batch.Limits{Size: 20_000, Waiting: 128, Timeout: timing.Commit}, r.runRound)
	r.receiptRounds.Interval = roundInterval
	r.saleRecordings = batch.New(batch.Limits{Size: 10_000, Waiting: 4, Running: 2, Timeout: timing.Commit}, r.recordSale)
	r.failures = newSaleFailures()
	r.publishBatches = batch.New(batch.Limits{Size: 8, Waiting: 8, Timeout: timing.GateCall}, r.publish)
	for _, reason := range []sale.Code{sale.SoldOut, sale.LimitReached, sale.SaleEnded, sale.Rejected} {
		r.metrics.Rollbacks.WithLabelValues(string(reason)) // so that the first one shows as an increase
	}
	return r
}

// Wait returns when all running work has finished. Call it after the last use.
func (r *Runner) Wait() {
	r.recording.Wait()
	r.receiptRounds.Wait()
	r.saleRecordings.Wait()
	r.commits.Wait()
	r.publishing.Wait()
	r.publishBatches.Wait()
}
