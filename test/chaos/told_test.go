package chaos_test

import (
	"maps"
	"slices"
	"sync"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// told is what the clients were told. The judge trusts nothing else, and reads
// the fields directly once the crowd has stopped.
type told struct {
	mu       sync.Mutex
	sent     map[sale.OrderID]bool
	refused  map[sale.OrderID]bool // at the first attempt, so for certain
	states   map[sale.OrderID][]wire.Order
	payments map[sale.OrderID][]string
	refunded map[sale.OrderID]bool      // each by refundAmount
	notices  map[sale.OrderID]time.Time // when the provider began to send its notice
	restocks []time.Time                // when each was first sent; each adds restockUnits shoes to the main sale
	slugs    []string
}

func newTold() *told {
	return &told{
		sent:     map[sale.OrderID]bool{},
		refused:  map[sale.OrderID]bool{},
		states:   map[sale.OrderID][]wire.Order{},
		payments: map[sale.OrderID][]string{},
		refunded: map[sale.OrderID]bool{},
		notices:  map[sale.OrderID]time.Time{},
	}
}

func (t *told) noteSale(slug string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.slugs = append(t.slugs, slug)
}

func (t *told) noteRestock() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.restocks = append(t.restocks, time.Now())
}

func (t *told) noteSent(id sale.OrderID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sent[id] = true
}

func (t *told) noteRefused(id sale.OrderID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refused[id] = true
}

func (t *told) noteState(o wire.Order) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.states[o.ID] = append(t.states[o.ID], o)
}

func (t *told) notePayment(id sale.OrderID, reference string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.payments[id] = append(t.payments[id], reference)
}

func (t *told) noteRefund(id sale.OrderID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refunded[id] = true
}

func (t *told) noteNoticeBegun(id sale.OrderID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notices[id] = time.Now()
}

func (t *told) latestSale() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.slugs[len(t.slugs)-1]
}

func (t *told) acceptedOrders() []sale.OrderID {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.states))
}
