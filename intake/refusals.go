package intake

import (
	"context"
	"sync"
	"time"

	"doorbuster/internal/periodic"
	"doorbuster/sale"
	"doorbuster/store"
)

// maxCounted bounds the sales that have counts, since a request that is refused early may name any.
const maxCounted = 1000

// refusals counts the orders that have been turned away, until they are added to
// Redis for the console.
type refusals struct {
	mu    sync.Mutex
	sales map[string]map[sale.Code]int64
}

func (r *refusals) count(slug string, code sale.Code) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sales == nil {
		r.sales = map[string]map[sale.Code]int64{}
	}
	if r.sales[slug] == nil {
		if len(r.sales) == maxCounted {
			return
		}
		r.sales[slug] = map[sale.Code]int64{}
	}
	r.sales[slug][code]++
}

// CountRateLimited counts an order that the door has refused for its buyer's rate.
func (in *Intake) CountRateLimited(slug string) {
	if sale.ValidSlug(slug) {
		in.refusals.count(slug, sale.RateLimited)
	}
}

func (r *refusals) job(s *store.Store) periodic.Job {
	flush := func(ctx context.Context) error { return r.flush(ctx, s) }
	return periodic.Job{Interval: 500 * time.Millisecond, Run: flush, Warning: "the console misses some refusals"}
}

// flush drops what it cannot add, since the metrics have it too.
func (r *refusals) flush(ctx context.Context, s *store.Store) error {
	r.mu.Lock()
	sales := r.sales
	r.sales = nil
	r.mu.Unlock()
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
