package api

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
)

// maxSilence is how long a gate may fail to answer before its orders count as lost.
const maxSilence = 2 * time.Second

// memory keeps the orders that this door has accepted until they are recorded.
// It is what makes a 202 a promise when Redis loses both the gate and the task.
type memory struct {
	store *store.Store

	mu    sync.Mutex
	sales map[string]*accepted
	size  int
}

type accepted struct {
	orders map[sale.OrderID]*sale.Order
	heard  time.Time // when the gate last answered for them; only a review touches it
}

// remember adds the orders, and returns those that are new to it in their place.
func (m *memory) remember(orders []sale.Order) []sale.Order {
	m.mu.Lock()
	defer m.mu.Unlock()
	added := orders[:0]
	for _, o := range orders {
		slug := o.ID.Sale()
		if m.sales[slug] == nil {
			m.sales[slug] = &accepted{orders: map[sale.OrderID]*sale.Order{}, heard: time.Now()}
		}
		if known := m.sales[slug].orders; known[o.ID] == nil {
			known[o.ID], added = new(o), append(added, o)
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
func (m *memory) review(ctx context.Context, everything bool) error {
	var sales errgroup.Group
	m.mu.Lock()
	for slug, a := range m.sales {
		ids := slices.AppendSeq(make([]sale.OrderID, 0, len(a.orders)), maps.Keys(a.orders))
		sales.Go(func() (err error) {
			if !everything {
				ids, err = m.lost(ctx, slug, a, ids)
			}
			return errors.Join(err, m.record(ctx, slug, a, ids))
		})
	}
	m.mu.Unlock()
	return sales.Wait()
}

// lost returns the orders that the gate cannot vouch for.
func (m *memory) lost(ctx context.Context, slug string, a *accepted, ids []sale.OrderID) (lost []sale.OrderID, err error) {
	for chunk := range slices.Chunk(ids, gate.MaxBatch) {
		briefly, cancel := context.WithTimeout(ctx, time.Second)
		recorded, unknown, err := m.store.Gate.Sort(briefly, slug, chunk)
		cancel()
		if err != nil && time.Since(a.heard) > maxSilence {
			return ids, err
		}
		if err != nil {
			return lost, err
		}
		a.heard, lost = time.Now(), append(lost, unknown...)
		m.forget(slug, a, recorded)
	}
	return lost, nil
}

// record takes orders straight to the ledger: only its commit lets us forget
// them, and a task would lie in the Redis that has just failed.
func (m *memory) record(ctx context.Context, slug string, a *accepted, ids []sale.OrderID) error {
	var commits errgroup.Group
	commits.SetLimit(32) // each may wait for that Redis after its commit
	for chunk := range slices.Chunk(ids, store.MaxCommands) {
		commits.Go(func() error {
			if err := m.store.Record(ctx, slug, m.recall(a, chunk)); err != nil && !errors.Is(err, sale.ErrSaleNotFound) {
				return err
			}
			m.forget(slug, a, chunk)
			return nil
		})
	}
	return commits.Wait()
}

func (m *memory) recall(a *accepted, ids []sale.OrderID) (orders []sale.Order) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range ids {
		if o := a.orders[id]; o != nil {
			orders = append(orders, *o)
		}
	}
	return orders
}

func (m *memory) forget(slug string, a *accepted, ids []sale.OrderID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.size -= len(a.orders)
	for _, id := range ids {
		delete(a.orders, id)
	}
	if m.size += len(a.orders); len(a.orders) == 0 && m.sales[slug] == a {
		delete(m.sales, slug)
	}
}
