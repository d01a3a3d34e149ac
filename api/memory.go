package api

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"doorbuster/internal/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
)

// memory keeps the orders that this door has accepted until they are recorded.
// It is what makes a 202 a promise when Redis loses both the gate and the task.
type memory struct {
	store *store.Store

	mu    sync.Mutex
	sales map[string]map[sale.OrderID]sale.Order
	size  int
}

// remember adds the queued orders among the answers, and returns those that are
// new to it. A replay may be one: the client may have sent the script twice.
func (m *memory) remember(slug string, answers []store.Reserved) (added []sale.Order) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range answers {
		o := &answers[i].Order
		if o.Status != sale.Queued {
			continue
		}
		if m.sales[slug] == nil {
			m.sales[slug] = map[sale.OrderID]sale.Order{}
		}
		if _, known := m.sales[slug][o.ID]; !known {
			m.sales[slug][o.ID], added = *o, append(added, *o)
		}
	}
	m.size += len(added)
	return added
}

func (m *memory) len() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.size
}

// review forgets the orders that have been recorded, and records those that the
// gate has lost. With everything set it records all, whatever Redis says.
func (m *memory) review(ctx context.Context, everything bool) (err error) {
	m.mu.Lock()
	ids := make(map[string][]sale.OrderID, len(m.sales))
	for slug, orders := range m.sales {
		ids[slug] = slices.AppendSeq(make([]sale.OrderID, 0, len(orders)), maps.Keys(orders))
	}
	m.mu.Unlock()
	for slug, all := range ids {
		for chunk := range slices.Chunk(all, gate.MaxBatch) {
			if failed := m.settle(ctx, slug, chunk, everything); failed != nil {
				err = failed
				break
			}
		}
	}
	return err
}

func (m *memory) settle(ctx context.Context, slug string, ids []sale.OrderID, everything bool) (err error) {
	lost := ids
	if !everything {
		var recorded []sale.OrderID
		if recorded, lost, err = m.store.Gate.Sort(ctx, slug, ids); err != nil {
			return err
		}
		m.forget(slug, recorded)
	}
	// They go straight to the ledger: only its commit lets us forget them, and a
	// task would lie in the Redis that has just failed.
	if err := m.store.Record(ctx, slug, m.recall(slug, lost)); err != nil && !errors.Is(err, sale.ErrSaleNotFound) {
		return err
	}
	m.forget(slug, lost)
	return nil
}

func (m *memory) recall(slug string, ids []sale.OrderID) (orders []sale.Order) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range ids {
		orders = append(orders, m.sales[slug][id])
	}
	return orders
}

func (m *memory) forget(slug string, ids []sale.OrderID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range ids {
		delete(m.sales[slug], id)
	}
	if m.size -= len(ids); len(m.sales[slug]) == 0 {
		delete(m.sales, slug)
	}
}
