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

// expire spends a turn on a sale's overdue orders, and reports whether more of them are left. When it has looked at
// them all, it schedules the sale's next expiry.
func (s *Scheduler) expire(ctx context.Context, current ledger.ScheduledSale, hasWebhook bool) (more bool, err error) {
	// After a restore, orders that were paid look unpaid and overdue.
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
	var refusal error // of one order, which must not hold up the orders behind it
	for {
		readStart := time.Now()
		overdue, err := s.ledger.Overdue(ctx, current, deadline, last, command.MaxPerTransaction)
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
		refusal = cmp.Or(refusal, sale.FirstRefusal(results))
		if len(overdue) < command.MaxPerTransaction {
			break
		}
		if anyChanged(results) && time.Since(start) > timing.TimeSlice {
			return true, nil
		}
		last = overdue[len(overdue)-1]
	}
	// Orders that could not expire are read again, but reading them may take no more than a fifth of the time.
	schedule := sale.ScheduleExpiry{Checked: deadline, Retry: max(sale.HeartbeatInterval, 4*readTime)}
	_, err = s.commands.Do(ctx, current.Slug, schedule)
	return false, cmp.Or(err, refusal)
}

func anyChanged(results []sale.Result) bool {
	return slices.ContainsFunc(results, func(r sale.Result) bool { return !r.Repeat && r.Err == nil })
}
