package intake

import (
	"context"
	"sync"
	"time"

	"doorbuster/internal/periodic"
	"doorbuster/sale"
	"doorbuster/store"
)

// maxCountedSales bounds the sales that have counts, since a request that is refused early may name any.
const maxCountedSales = 1000

// refusalCounts counts the orders that have been turned away, until they are added to
// Redis for the console.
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

// CountRateLimited counts an order that the door has refused for its buyer's rate.
func (in *Intake) CountRateLimited(slug string) {
	if sale.ValidSlug(slug) {
		in.refusals.count(slug, sale.RateLimited)
	}
}

func (c *refusalCounts) job(s *store.Store) periodic.Job {
	flush := func(ctx context.Context) error { return c.flush(ctx, s) }
	return periodic.Job{Interval: 500 * time.Millisecond, Run: flush, Warning: "the console misses some refusals"}
}

// flush drops what it cannot add, since the metrics have it too.
func (c *refusalCounts) flush(ctx context.Context, s *store.Store) error {
	c.mu.Lock()
	sales := c.sales
	c.sales = nil
	c.mu.Unlock()
	for slug, counts := range sales {
		if counts[sale.RateLimited] > 0 { // no gate has said that this sale exists
			if _, err := s.Queries.PublicSale(ctx, slug); err != nil {
				continue
			}
		}
		if err := s.Reservations.AddRefusals(ctx, slug, counts); err != nil {
			return err
		}
	}
	return nil
}
