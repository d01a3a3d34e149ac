package worker

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// SaleWork is one piece of work that a [Sweeper] has found for a sale.
type SaleWork struct {
	// Sale is the sale's slug. It is empty if the work covers several sales.
	Sale string
	Run  func(context.Context) error
}

// errMoreWork is the result of a piece of work that has used up its time slice. The work runs again after the other
// sales have had a turn, and does not wait for the next search.
var errMoreWork = errors.New("the time slice is over, but the work is not finished")

// runTurn runs the work once, and reports whether it must run again.
func (w SaleWork) runTurn(ctx context.Context) (again bool, err error) {
	if err = w.Run(ctx); errors.Is(err, errMoreWork) {
		return true, nil
	}
	return false, err
}

// Sweeper is a periodic job. It searches for sales that need work, starts the work in the background, and does not wait
// for the result. So one sale cannot delay other sales, even if that sale has a locked row, a database error or a
// hanging webhook.
type Sweeper struct {
	Name     string
	Interval time.Duration
	// Timeout limits each call to Find, and each piece of work. A later search finds any work that was left unfinished.
	Timeout time.Duration
	Find    func(context.Context) ([]SaleWork, error)
}

// RunOnce searches once, and runs one turn of all the work that it finds before it returns. Tests use it.
func (s Sweeper) RunOnce(ctx context.Context) error {
	found, err := s.Find(ctx)
	for _, work := range found {
		_, failure := work.runTurn(ctx)
		err = errors.Join(err, failure)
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

// forEachSale returns one SaleWork for each slug. Each SaleWork calls the function "do" with its slug.
func forEachSale(slugs []string, do func(ctx context.Context, slug string) error) []SaleWork {
	work := make([]SaleWork, len(slugs))
	for i, slug := range slugs {
		work[i] = SaleWork{Sale: slug, Run: func(ctx context.Context) error { return do(ctx, slug) }}
	}
	return work
}
