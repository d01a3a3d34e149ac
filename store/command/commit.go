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
	published <-chan struct{}
}

// Commit runs the commands, in order and in one transaction with whatever else is waiting for the sale. It
// returns once the gate has been told, so that a caller's next read shows the change.
//
// After an error the commands may have run or not. Sending them again is safe.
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

// Do commits the commands, and returns the last one's result or refusal. If that command needs an escrow, Do takes
// one at the gate.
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

// Record settles reservations: each becomes an order or a failure. It returns the first refusal, which does not
// stop the others.
func (r *Runner) Record(ctx context.Context, slug string, orders []sale.Order) error {
	results, err := r.CommitEach(ctx, slug, sale.Records(orders))
	if err != nil {
		return err
	}
	return sale.FirstRefusal(results)
}

// weigh returns as how many commands one counts. Recording a large order counts once more for each KiB, so that a
// backlog of them does not hold the sale's lock for long.
func weigh(command sale.Command) int {
	if record, isRecord := command.(sale.Record); isRecord {
		return ledger.Weight(1, record.Order.Size())
	}
	if sale.RunsAlone(command) {
		return MaxPerTransaction + 1
	}
	return 1
}

// commitBatch runs one batch. The next one starts while this one is being published.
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

// afterCommit counts a transaction that began at start, and begins to publish it. The channel closes when the gate has
// been told, or could not be told in time.
func (r *Runner) afterCommit(ctx context.Context, start time.Time, commits ...ledger.Commit) (published <-chan struct{}) {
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

// countOrders counts what a transaction has done to the shop's orders.
func (r *Runner) countOrders(c ledger.Commit) {
	if c.Sale.Rehearsal {
		return
	}
	for _, e := range c.Entries {
		r.metrics.Created.Add(float64(e.Created()))
		for i := range e.Changes {
			change := &e.Changes[i]
			if change.Kind == sale.OrderFailed && change.Previous == 0 { // one that has waited held nothing
				r.metrics.Rollbacks.WithLabelValues(string(change.Order.Reason)).Inc()
			}
		}
	}
}
