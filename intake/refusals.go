package intake

import (
	"context"
	"sync"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
)

// refusals counts the orders that gates have turned away, until they are added to
// Redis for the console. Only a sale with a gate gets counts, which bounds them.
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
		r.sales[slug] = map[sale.Code]int64{}
	}
	r.sales[slug][code]++
}

func (r *refusals) chore(s *store.Store) chore {
	flush := func(ctx context.Context) error { return r.flush(ctx, s) }
	return chore{interval: 500 * time.Millisecond, run: flush, warning: "the console misses some refusals"}
}

// flush drops what it cannot add, since the metrics have it too.
func (r *refusals) flush(ctx context.Context, s *store.Store) error {
	r.mu.Lock()
	sales := r.sales
	r.sales = nil
	r.mu.Unlock()
	for slug, counts := range sales {
		if err := s.AddRefusals(ctx, slug, counts); err != nil {
			return err
		}
	}
	return nil
}
