// Package command runs the commands that change a sale. It first takes any escrows that the commands need. Next, it
// writes the changes to the ledger in batches. Finally, it applies the changes to the gate and the cache. This last
// step is called publishing.
//
// The package also moves accepted orders from receipts into the ledger.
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

// MaxPerTransaction limits the size of one transaction, measured in commands. A command that records a large order
// counts as several commands, so fewer such commands fit into a transaction.
const MaxPerTransaction = 1000

// Runner runs commands for the whole process, so that concurrent callers can share transactions.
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

func New(p parts.Parts) *Runner {
	r := &Runner{
		ledger:   p.Ledger,
		gate:     p.Gate,
		cached:   p.Cached,
		log:      p.Log,
		metrics:  p.Metrics,
		outdated: p.Outdated,
	}
	// Only two transactions run at once. When many sales are busy, commands collect in a queue until a transaction can
	// start. The result is fewer and larger transactions.
	commits := batch.Limits{Size: MaxPerTransaction, Waiting: 128, Running: 2, Timeout: timing.Commit}
	r.commits = batch.New(commits, r.commitBatch)
	r.commits.Weigh = weigh
	r.receiptRounds = batch.New(batch.Limits{Size: 20_000, Waiting: 128, Timeout: timing.Commit}, r.runRound)
	r.receiptRounds.Interval = roundInterval
	recordings := batch.Limits{Size: 10_000, Waiting: 4, Running: 2, Timeout: timing.Commit}
	r.saleRecordings = batch.New(recordings, r.recordSale)
	r.failures = newSaleFailures()
	r.publishBatches = batch.New(batch.Limits{Size: 8, Waiting: 8, Timeout: timing.GateCall}, r.publish)
	for _, reason := range []sale.Code{sale.SoldOut, sale.LimitReached, sale.SaleEnded, sale.Rejected} {
		// Create the counter at zero, so that Prometheus sees the first rollback as an increase.
		r.metrics.Rollbacks.WithLabelValues(string(reason))
	}
	return r
}

// Wait blocks until all running transactions have finished, and their commits have been applied to the gate and the
// cache. Call it after the last use of the Runner.
func (r *Runner) Wait() {
	r.recording.Wait()
	r.receiptRounds.Wait()
	r.saleRecordings.Wait()
	r.commits.Wait()
	r.publishing.Wait()
	r.publishBatches.Wait()
}
