package worker

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// SaleWork is a loop's work on one sale.
type SaleWork struct {
	Sale string
	Run  func(context.Context) error
}

// Sweeper is work that is looked for again and again. It never waits for a job, so one sale's locked row, refused
// rows or hanging webhook delay no other's.
type Sweeper struct {
	Name     string
	Interval time.Duration
	Timeout  time.Duration // of looking, and of each job; what is left undone, a later pass finds
	Find     func(context.Context) ([]SaleWork, error)
}

// RunOnce makes one pass, and does wait for its jobs.
func (s Sweeper) RunOnce(ctx context.Context) error {
	found, err := s.Find(ctx)
	for _, work := range found {
		err = errors.Join(err, work.Run(ctx))
	}
	return err
}

func (s Sweeper) run(ctx context.Context, log *slog.Logger) {
	queues := newSaleQueues(ctx, "the "+s.Name+" job", s.Timeout, log)
	defer queues.running.Wait()
	search := queues.asPeriodicJob(func(ctx context.Context) error {
		found, err := s.Find(ctx)
		for _, work := range found {
			queues.start(work)
		}
		return err
	})
	search.Interval = s.Interval
	search.RunOnce(ctx, log)
	search.Repeat(ctx, log)
}

// forEachSale returns the same work for each of the sales.
func forEachSale(slugs []string, do func(ctx context.Context, slug string) error) []SaleWork {
	work := make([]SaleWork, len(slugs))
	for i, slug := range slugs {
		work[i] = SaleWork{Sale: slug, Run: func(ctx context.Context) error { return do(ctx, slug) }}
	}
	return work
}
