package worker

import (
	"context"
	"math/rand/v2"
	"time"

	"doorbuster/store"
	"doorbuster/store/schedule"
)

// Scheduler runs the work that becomes due at a certain time or after a change to a sale. It expires unpaid orders,
// gives units to waiting orders, runs draws, closes sales, and finishes interrupted deletions.
type Scheduler struct {
	Store  *store.Store
	Worker schedule.Worker
}

// Sweeper returns the periodic job that finds the sales with due work, and runs that work.
func (s *Scheduler) Sweeper() Sweeper {
	return Sweeper{Name: "schedule", Interval: 250 * time.Millisecond, Timeout: 5 * time.Minute, Find: s.find}
}

func (s *Scheduler) find(ctx context.Context) ([]SaleWork, error) {
	// If reading Redis's clock fails, the previous reading is good enough. The error is not logged, because the other
	// periodic jobs already report that Redis is unreachable.
	_ = s.Store.ReadClock(ctx)
	sales, err := s.Store.Ledger.DueSales(ctx)
	// Every worker finds the same sales. Shuffle them, so that the workers do not all compete for the same sale first.
	rand.Shuffle(len(sales), func(i, j int) { sales[i], sales[j] = sales[j], sales[i] })
	work := make([]SaleWork, len(sales))
	for i, due := range sales {
		run := func(ctx context.Context) error { return s.Store.Schedule.RunDueWork(ctx, due, s.Worker) }
		work[i] = SaleWork{Sale: due.Slug, Run: run}
	}
	return work, err
}
