package worker

import (
	"context"
	"math/rand/v2"
	"time"

	"doorbuster/store"
	"doorbuster/store/schedule"
)

// Scheduler does the work that falls due with time or with a change: it expires orders, serves waiting lists, makes
// draws, closes sales, and finishes deletions.
type Scheduler struct {
	Store  *store.Store
	Worker schedule.Worker
}

// Sweeper returns the scheduler's loop.
func (s *Scheduler) Sweeper() Sweeper {
	return Sweeper{Name: "schedule", Interval: 250 * time.Millisecond, Timeout: 5 * time.Minute, Find: s.find}
}

func (s *Scheduler) find(ctx context.Context) ([]SaleWork, error) {
	_ = s.Store.ReadClock(ctx) // the last measurement will do, and the other loops report that Redis is away
	sales, err := s.Store.Ledger.DueSales(ctx)
	// Every worker finds the same sales, so each begins with different ones.
	rand.Shuffle(len(sales), func(i, j int) { sales[i], sales[j] = sales[j], sales[i] })
	work := make([]SaleWork, len(sales))
	for i, due := range sales {
		run := func(ctx context.Context) error { return s.Store.Schedule.RunDueWork(ctx, due, s.Worker) }
		work[i] = SaleWork{Sale: due.Slug, Run: run}
	}
	return work, err
}
