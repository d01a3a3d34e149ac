package schedule

import (
	"cmp"
	"context"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/command"
	"doorbuster/store/ledger"
)

// expire marks a sale's overdue unpaid orders as expired. It stops after about [timing.TimeSlice], and reports whether
// overdue orders are left. If it has checked all overdue orders, it schedules the sale's next expiry check.
func (s *Scheduler) expire(ctx context.Context, current ledger.ScheduledSale, hasWebhook bool) (more bool, err error) {
	// If MySQL was restored from a backup, some payments may be lost. Orders that were paid then look unpaid and
	// overdue. These orders must not expire.
	if restored, err := s.gates.MayBeRestored(ctx, current.Sale); restored || err != nil {
		return false, err
	}
	undelivered, err := s.ledger.OldestUndelivered(ctx, current, hasWebhook)
	if err != nil {
		return false, err
	}
	deadline := current.LatestOverdue(current.Heartbeat, current.Now)
	start := time.Now()
	var last ledger.RecordedOrder
	var readTime time.Duration
	// If the ledger refuses to expire an order, the later orders must still expire. So the first refusal is saved here
	// and returned at the end.
	var refusal error
	for {
		readStart := time.Now()
		overdue, err := s.ledger.OverdueOrders(ctx, current, deadline, last, command.MaxPerTransaction)
		readTime += time.Since(readStart)
		if err != nil {
			return false, err
		}
		var commands []sale.Command
		for _, o := range overdue {
			if !o.AwaitsWebhook(undelivered, current.Now) {
				commands = append(commands, sale.Expire{ID: o.ID, Undelivered: undelivered})
			}
		}
		results, err := s.commands.Commit(ctx, current.Slug, commands...)
		if err != nil {
			return false, err
		}
		refusal = cmp.Or(refusal, sale.FirstError(results))
		if len(overdue) < command.MaxPerTransaction {
			break
		}
		if anyChanged(results) && time.Since(start) > timing.TimeSlice {
			return true, nil
		}
		last = overdue[len(overdue)-1]
	}
	// Some overdue orders may still be unpaid, and the next expiry check will read them again. The current check spent
	// readTime on reading orders. So delay the next check by at least 4 * readTime. Reading then takes at most a fifth
	// of the worker's time.
	schedule := sale.ScheduleExpiry{Checked: deadline, Retry: max(sale.HeartbeatInterval, 4*readTime)}
	_, err = s.commands.Do(ctx, current.Slug, schedule)
	return false, cmp.Or(err, refusal)
}

func anyChanged(results []sale.Result) bool {
	return slices.ContainsFunc(results, func(r sale.Result) bool { return !r.Repeat && r.Err == nil })
}
