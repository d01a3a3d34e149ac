package intake

import (
	"context"
	"log/slog"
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

func (r *refusals) keepFlushing(ctx context.Context, s *store.Store, log *slog.Logger) {
	ticks := time.Tick(500 * time.Millisecond)
	for {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		if err := r.flush(ctx, s); err != nil && ctx.Err() == nil {
			log.Warn("the console misses some refusals", "error", err)
		}
	}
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
