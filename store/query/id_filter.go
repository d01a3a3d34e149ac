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
	// An ID filter is an in-memory set of a closed sale's order IDs. The filter is loaded only after missesBeforeFilter
	// lookups in that sale have found no order.
	missesBeforeFilter = 50
	// maxIDFilters is the maximum number of sales in [idFilters]. For each sale, the process keeps a count of lookups
	// that found no order, and possibly a set of order IDs. The set takes 8 bytes per order.
	maxIDFilters = 64
)

// idFilters protects MySQL when many buyers continue to send order requests to a closed sale. Any such request could be
// a retry for an order that already exists, so each request would need a lookup in the ledger. But a closed sale's
// orders rarely change. So a door loads the IDs of those orders into memory once. It then looks up a request in the
// ledger only if the request's order ID is among the loaded IDs.
type idFilters struct {
	ledger  *ledger.Ledger
	seed    maphash.Seed
	loading singleflight.Group

	mu    sync.Mutex
	sales map[string]idFilter
}

// idFilter is the set of order IDs and buyers in one closed sale, stored as hashes.
type idFilter struct {
	misses int      // the number of lookups that found no order
	orders int64    // the number of orders that the sale had when the filter was loaded
	hashes []uint32 // sorted hashes of order IDs and of order ID prefixes (a prefix identifies a buyer)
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

// countMiss adds 1 to the sale's count of lookups that found no order.
func (f *idFilters) countMiss(slug string) {
	f.update(slug, func(filter *idFilter) { filter.misses++ })
}

// The excludes method returns true if the closed sale certainly has no order with the given ID or ID prefix. An ID
// prefix identifies a buyer. If the result is false, a matching order may or may not exist.
func (f *idFilters) excludes(ctx context.Context, closed sale.Sale, idOrPrefix string) (bool, error) {
	current := f.get(closed.Slug)
	if current.misses < missesBeforeFilter {
		return false, nil
	}
	// The loaded order IDs can become outdated, because a closed sale can still get new orders. An accepted order may
	// reach the ledger after the sale has closed. The ledger then stores the order as failed.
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

// load reads the sale's order IDs from MySQL and builds the filter. The read does not use the HTTP request's timeout,
// because that timeout is too short for a large sale.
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
