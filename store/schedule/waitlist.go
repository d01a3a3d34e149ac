package schedule

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/command"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// The serve method gives free units to the orders on a sale's waiting list. It stops after about [timing.TimeSlice],
// and reports whether another call might give units to more orders.
func (s *Scheduler) serve(ctx context.Context, current sale.Sale) (more bool, err error) {
	view, err := s.gates.ViewUnlessRestored(ctx, current)
	if err != nil || view.Phase != gate.Ready {
		return false, err
	}
	serve := sale.Serve{RecordedBefore: view.RecordedBefore(), MaxOrders: command.MaxPerTransaction}
	// In an earlier call, the database may have refused to update some waiting orders. Retry at most 10 of the refused
	// orders, so that the retries do not delay the other waiting orders.
	retries := 10
	for start := time.Now(); ; {
		result, err := s.commands.Do(ctx, current.Slug, serve)
		switch {
		case err == nil && result.Repeat:
			return false, nil
		case err == nil && time.Since(start) > timing.TimeSlice:
			return true, nil
		case err == nil:
			serve.MaxOrders = min(2*serve.MaxOrders, command.MaxPerTransaction)
		case !errors.Is(err, ledger.ErrRefused) || result.Order.ID == "":
			return false, err
		case serve.MaxOrders > 1:
			// The database refused a row. Update one order at a time, to find the order that causes the error.
			serve.MaxOrders = 1
		default:
			s.log.Warn("skipping a waiting order, because the database refuses its row",
				"order", result.Order.ID, "error", err)
			skipped, err := s.commands.Do(ctx, current.Slug, sale.SkipWaiting{ID: result.Order.ID})
			if err != nil {
				return false, err
			}
			if skipped.Repeat {
				retries--
			}
			if retries == 0 {
				serve.SkipThrough = sale.LastPriority()
			}
			if serve.SkipThrough.Before(result.Order.Priority()) {
				serve.SkipThrough = result.Order.Priority()
			}
		}
	}
}

// failWaiting is called after a sale has ended. It marks the orders on the waiting list as failed. It stops after about
// [timing.TimeSlice], and reports whether waiting orders may be left.
func (s *Scheduler) failWaiting(ctx context.Context, slug string) (more bool, err error) {
	pipeline := s.commands.NewPipeline(ctx, slug)
	var after int64
	for start := time.Now(); time.Since(start) < timing.TimeSlice; {
		ids, last, err := s.ledger.WaitingOrderIDs(ctx, slug, after, command.MaxPerTransaction)
		if err != nil {
			return false, errors.Join(err, pipeline.Wait())
		}
		commands := make([]sale.Command, len(ids))
		for i, id := range ids {
			commands[i] = sale.FailWaiting{ID: id}
		}
		if len(ids) == 0 || !pipeline.Commit(commands) {
			return false, pipeline.Wait()
		}
		after = last
	}
	return true, pipeline.Wait()
}
