package store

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
	// crowdOfStrangers is after how many fruitless lookups in a closed sale its roll is read.
	crowdOfStrangers = 50
	// maxRolls bounds the sales that a process keeps count of. A roll takes 8 bytes for each order.
	maxRolls = 64
)

// rolls keeps a crowd at a closed sale away from MySQL. Any request may be a replay, which only the ledger can
// tell, but a closed sale's orders are few and fixed. So a door that meets a crowd reads their ids once.
type rolls struct {
	ledger  *ledger.Ledger
	seed    maphash.Seed
	loading singleflight.Group

	mu    sync.Mutex
	sales map[string]roll
}

// roll is who has ordered in a closed sale.
type roll struct {
	strangers int      // lookups that have found nothing
	orders    int64    // that were recorded when it was read
	hashes    []uint32 // of their ids and their buyers' prefixes, sorted
}

func newRolls(l *ledger.Ledger) *rolls {
	return &rolls{ledger: l, seed: maphash.MakeSeed(), sales: map[string]roll{}}
}

func (r *rolls) hash(text string) uint32 { return uint32(maphash.String(r.seed, text)) }

func (r *rolls) get(slug string) roll {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sales[slug]
}

func (r *rolls) change(slug string, change func(*roll)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	current, known := r.sales[slug]
	if !known && len(r.sales) >= maxRolls {
		clear(r.sales)
	}
	change(&current)
	r.sales[slug] = current
}

// noteStranger counts a lookup that is not known to be of an order.
func (r *rolls) noteStranger(slug string) { r.change(slug, func(roll *roll) { roll.strangers++ }) }

// lacks reports whether the closed sale is sure to have no order with that id, or with that buyer's prefix.
func (r *rolls) lacks(ctx context.Context, closed sale.Sale, idOrPrefix string) (bool, error) {
	current := r.get(closed.Slug)
	if current.strangers < crowdOfStrangers {
		return false, nil
	}
	// A reservation that is recorded after the close adds a failed order, so a roll can fall behind.
	if current.orders != closed.Totals.Orders() {
		select {
		case loaded := <-r.loading.DoChan(closed.Slug, func() (any, error) { return nil, r.load(closed) }):
			if loaded.Err != nil {
				return false, loaded.Err
			}
		case <-ctx.Done():
			return false, sale.ErrBusy
		}
		current = r.get(closed.Slug)
	}
	_, present := slices.BinarySearch(current.hashes, r.hash(idOrPrefix))
	return !present && current.orders >= closed.Totals.Orders(), nil
}

// load has a deadline of its own, since a large sale's roll takes longer than one request may wait.
func (r *rolls) load(closed sale.Sale) error {
	if r.get(closed.Slug).orders == closed.Totals.Orders() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	hashes := make([]uint32, 0, 2*closed.Totals.Orders())
	err := r.ledger.ScanIDs(ctx, closed.Slug, func(id sale.OrderID) {
		hashes = append(hashes, r.hash(string(id)), r.hash(id.BuyerPrefix()))
	})
	if err != nil {
		return err
	}
	slices.Sort(hashes)
	r.change(closed.Slug, func(roll *roll) {
		roll.orders = closed.Totals.Orders()
		roll.hashes = hashes
	})
	return nil
}
