package intake

import (
	"context"
	"sync"
	"time"

	"doorbuster/internal/periodic"
	"doorbuster/sale"
	"doorbuster/store"
)

// maxCountedSales limits the number of sales that have refusal counters in memory.
const maxCountedSales = 1000

// refusalCounts counts refused order requests in memory, by sale and error code. A periodic job saves the counts in
// Redis, so that the operator's web console can show them.
type refusalCounts struct {
	mu    sync.Mutex
	sales map[string]map[sale.Code]int64
}

func (c *refusalCounts) count(slug string, code sale.Code) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sales == nil {
		c.sales = map[string]map[sale.Code]int64{}
	}
	if c.sales[slug] == nil {
		if len(c.sales) == maxCountedSales {
			return
		}
		c.sales[slug] = map[sale.Code]int64{}
	}
	c.sales[slug][code]++
}

// CountRateLimited counts an order request that the door has refused because the buyer exceeded the rate limit.
func (in *Intake) CountRateLimited(slug string) {
	if in.store.Queries.IsKnownSale(slug) {
		in.refusals.count(slug, sale.RateLimited)
	}
}

func (c *refusalCounts) job(s *store.Store) periodic.Job {
	flush := func(ctx context.Context) error { return c.flush(ctx, s) }
	const warning = "cannot save the counts of refused orders in Redis; the console's counts will be too low"
	return periodic.Job{Interval: 500 * time.Millisecond, Run: flush, Warning: warning}
}

// flush adds the counts to Redis, and resets the counts in memory. After an error, the unsaved counts are lost. That is
// acceptable, because the Prometheus metrics also count these refusals.
func (c *refusalCounts) flush(ctx context.Context, s *store.Store) error {
	c.mu.Lock()
	sales := c.sales
	c.sales = nil
	c.mu.Unlock()
	for slug, counts := range sales {
		if err := s.Reservations.AddRefusals(ctx, slug, counts); err != nil {
			return err
		}
	}
	return nil
}
