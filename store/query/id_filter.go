package query

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

const (
	// missesBeforeFilter is after how many fruitless lookups in a closed sale its roll is read.
	missesBeforeFilter = 50
	// maxIDFilters bounds the sales that a process keeps count of. A roll takes 8 bytes for each order.
	maxIDFilters = 64
)

// idFilters keeps a crowd at a closed sale away from MySQL. Any request may be a replay, which only the ledger can
// tell, but a closed sale's orders are few and fixed. So a door that meets a crowd reads their ids once.
type idFilters struct {
	ledger  *ledger.Ledger
	seed    maphash.Seed
	loading singleflight.Group

	mu    sync.Mutex
	sales map[string]idFilter
}

// idFilter is who has ordered in a closed sale.
type idFilter struct {
	misses int      // lookups that have found nothing
	orders int64    // that were recorded when it was read
	hashes []uint32 // of their ids and their buyers' prefixes, sorted
}

func newIDFilters(l *ledger.Ledger) *idFilters {
	return &idFilters{ledger: l, seed: maphash.MakeSeed(), sales: map[string]idFilter{}}
}

func (f *idFilters) hash(text string) uint32 { return uint32(maphash.String(f.seed, text)) }

func (f *idFilters) get(slug string) idFilter {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sales[slug]
}

func (f *idFilters) update(slug string, change func(*idFilter)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	current, known := f.sales[slug]
	if !known && len(f.sales) >= maxIDFilters {
		clear(f.sales)
	}
	change(&current)
	f.sales[slug] = current
}

// countMiss counts a lookup that is not known to be of an order.
func (f *idFilters) countMiss(slug string) {
	f.update(slug, func(filter *idFilter) { filter.misses++ })
}

// excludes reports whether the closed sale is sure to have no order with that id, or with that buyer's prefix.
func (f *idFilters) excludes(ctx context.Context, closed sale.Sale, idOrPrefix string) (bool, error) {
	current := f.get(closed.Slug)
	if current.misses < missesBeforeFilter {
		return false, nil
	}
	// A reservation that is recorded after the close adds a failed order, so a roll can fall behind.
	if current.orders != closed.Totals.Orders() {
		select {
		case loaded := <-f.loading.DoChan(closed.Slug, func() (any, error) { return nil, f.load(closed) }):
			if loaded.Err != nil {
				return false, loaded.Err
			}
		case <-ctx.Done():
			return false, sale.ErrBusy
		}
		current = f.get(closed.Slug)
	}
	_, present := slices.BinarySearch(current.hashes, f.hash(idOrPrefix))
	return !present && current.orders >= closed.Totals.Orders(), nil
}

// load has a deadline of its own, since a large sale's roll takes longer than one request may wait.
func (f *idFilters) load(closed sale.Sale) error {
	if f.get(closed.Slug).orders == closed.Totals.Orders() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	hashes := make([]uint32, 0, 2*closed.Totals.Orders())
	err := f.ledger.ScanIDs(ctx, closed.Slug, func(id sale.OrderID) {
		hashes = append(hashes, f.hash(string(id)), f.hash(id.BuyerPrefix()))
	})
	if err != nil {
		return err
	}
	slices.Sort(hashes)
	f.update(closed.Slug, func(filter *idFilter) {
		filter.orders = closed.Totals.Orders()
		filter.hashes = hashes
	})
	return nil
}
