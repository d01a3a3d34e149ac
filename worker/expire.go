package worker

import (
	"context"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
)

// Expirer expires unpaid orders that are past their pay_by and its grace, unless an outage holds that off.
type Expirer struct{ Store *store.Store }

// Loop returns the expirer's loop.
func (e *Expirer) Loop() Loop {
	return Loop{Name: "expire", Interval: 500 * time.Millisecond, Timeout: time.Minute, Find: e.find}
}

func (e *Expirer) find(ctx context.Context) (jobs []Job, err error) {
	awaiting, err := e.Store.Awaiting(ctx)
	for _, s := range awaiting {
		if !s.Restored && !s.Held() {
			jobs = append(jobs, Job{Sale: s.Slug, Run: func(ctx context.Context) error { return e.expire(ctx, s) }})
		}
	}
	return jobs, err
}

func (e *Expirer) expire(ctx context.Context, s store.Awaiting) error {
	for {
		overdue, err := e.Store.OverdueOrders(ctx, s)
		if err != nil || len(overdue) == 0 {
			return err
		}
		// After a restore, orders that were paid look unpaid and overdue.
		restored, err := e.Store.MayBeRestored(ctx, s.Sale)
		if err != nil || restored {
			return err
		}
		commands := make([]sale.Command, len(overdue))
		for i, id := range overdue {
			commands[i] = sale.Expire{ID: id}
		}
		results, err := e.Store.Commit(ctx, s.Slug, commands...)
		if err != nil {
			return err
		}
		// One that is refused must not hold up those behind it.
		if len(overdue) < store.MaxCommands || !slices.ContainsFunc(results, isNews) {
			return sale.FirstRefusal(results)
		}
	}
}
