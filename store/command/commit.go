package command

import (
	"context"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/sale"
	"doorbuster/store/ledger"
)

type commandResult struct {
	sale.Result
	// The channel "published" is closed when the attempt to apply the commit to the gate has ended.
	published <-chan struct{}
}

// Commit runs the commands in order, in one transaction. The transaction may also contain other callers' commands for
// the same sale. Commit then waits until the commit is applied to the gate, so that the caller's next read shows the
// change.
//
// After an error, the commands may or may not have been committed. It is safe to retry them.
func (r *Runner) Commit(ctx context.Context, slug string, commands ...sale.Command) ([]sale.Result, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	outcomes, err := r.commits.Do(ctx, slug, commands...)
	if err != nil {
		return nil, err
	}
	select {
	case <-outcomes[0].published:
	case <-ctx.Done():
	}
	results := make([]sale.Result, len(outcomes))
	for i := range outcomes {
		results[i] = outcomes[i].Result
	}
	return results, nil
}

// Do commits the commands, and returns the result of the last command. If the ledger refuses that command, Do returns
// the refusal as its error. If that command needs an escrow, Do takes the escrow at the gate and tries again.
func (r *Runner) Do(ctx context.Context, slug string, commands ...sale.Command) (result sale.Result, err error) {
	last := len(commands) - 1
	err = r.WithEscrow(ctx, slug, func(escrow sale.Escrow) (unchanged bool, err error) {
		sent := commands
		if escrow.Kind != "" {
			sent = append(commands[:last:last], sale.WithEscrow{Command: commands[last], Escrow: escrow})
		}
		results, err := r.Commit(ctx, slug, sent...)
		if err != nil {
			result = sale.Result{}
			return false, err
		}
		result = results[last]
		return result.Err != nil || result.Repeat, result.Err
	})
	return result, err
}

// CommitEach commits any number of commands, in as many transactions as they need.
func (r *Runner) CommitEach(ctx context.Context, slug string, commands []sale.Command) ([]sale.Result, error) {
	var all []sale.Result
	weighAt := func(command *sale.Command) int { return weigh(*command) }
	for chunk := range batch.Split(commands, MaxPerTransaction, MaxPerTransaction, weighAt) {
		results, err := r.Commit(ctx, slug, chunk...)
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	return all, nil
}

// Record writes orders that the gate has accepted into the ledger. An order may be stored with the status "failed",
// which does not count as an error. If the ledger refuses to store some orders, Record still writes the other orders,
// and returns the first refusal as its error.
func (r *Runner) Record(ctx context.Context, slug string, orders []sale.Order) error {
	results, err := r.CommitEach(ctx, slug, sale.Records(orders))
	if err != nil {
		return err
	}
	return sale.FirstError(results)
}

// weigh returns how much a command counts towards [MaxPerTransaction]. Most commands count as 1. For a command that
// records an order, 1 is added for each KiB of the order's size. So if orders are large, fewer of them fit into a
// transaction, and the sale is not locked for long.
func weigh(command sale.Command) int {
	if record, isRecord := command.(sale.Record); isRecord {
		return ledger.Weight(1, record.Order.Size())
	}
	if sale.RunsAlone(command) {
		return MaxPerTransaction + 1
	}
	return 1
}

// commitBatch commits one batch of commands. It does not wait for the gate, so the next batch can start while this
// batch is being applied to the gate and the cache.
func (r *Runner) commitBatch(ctx context.Context, slug string, commands []sale.Command) ([]commandResult, error) {
	if err := context.Cause(r.outdated); err != nil {
		return nil, err
	}
	start := time.Now()
	c, err := r.ledger.Commit(ctx, slug, commands)
	if err != nil {
		return nil, err
	}
	published := r.afterCommit(ctx, start, c)
	outcomes := make([]commandResult, len(commands))
	for i := range outcomes {
		outcomes[i] = commandResult{Result: c.Results[i], published: published}
	}
	return outcomes, nil
}

// afterCommit updates the metrics after a transaction. It also starts applying the transaction's changes to the gates
// and the cache. The returned channel is closed when this background work succeeds, fails or times out.
func (r *Runner) afterCommit(ctx context.Context, start time.Time, commits ...ledger.Commit) <-chan struct{} {
	commands := 0
	for _, c := range commits {
		commands += len(c.Results)
		r.countOrders(c)
	}
	if commands > 0 {
		r.metrics.Transactions.Observe(time.Since(start).Seconds())
		r.metrics.BatchSize.WithLabelValues("commit").Observe(float64(commands))
	}
	return r.startPublishing(ctx, commits)
}

// countOrders updates two metrics after a transaction. One metric counts new orders. The other metric counts failed
// orders whose units return to the stock. The function ignores the orders of a rehearsal (a temporary sale for a load
// test).
func (r *Runner) countOrders(c ledger.Commit) {
	if c.Sale.Rehearsal {
		return
	}
	for _, e := range c.Entries {
		r.metrics.Created.Add(float64(e.Created()))
		for i := range e.Changes {
			change := &e.Changes[i]
			// The metric Rollbacks counts failed orders whose units return to the stock. An order that fails on the
			// waiting list has no units to return, so that order is not counted.
			if change.Kind == sale.OrderFailed && change.Previous == 0 {
				r.metrics.Rollbacks.WithLabelValues(string(change.Order.Reason)).Inc()
			}
		}
	}
}
