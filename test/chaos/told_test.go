package chaos_test

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// told is what the clients were told. The judge trusts nothing else, and reads
// the fields directly once the crowd has stopped.
type told struct {
	mu       sync.Mutex
	sent     map[sale.OrderID]sale.Request
	refused  map[sale.OrderID]bool // at the first attempt, so for certain
	states   map[sale.OrderID][]wire.Order
	lately   []sale.OrderID // the latest to be accepted
	payments map[sale.OrderID][]string
	refunded map[sale.OrderID]bool      // each by refundAmount
	notices  map[sale.OrderID]time.Time // when the provider began to send its notice
	restocks map[stock][]restock
	late     atomic.Int64 // payments that were due back because they came late
	cuts     int
	sales    map[string]wire.NewSale
	latest   map[string]string // the slug of the last sale, by its prefix

	commitments map[string]string // of the sales with a draw, as they were created
}

func newTold() *told {
	return &told{
		sent:     map[sale.OrderID]sale.Request{},
		refused:  map[sale.OrderID]bool{},
		states:   map[sale.OrderID][]wire.Order{},
		payments: map[sale.OrderID][]string{},
		refunded: map[sale.OrderID]bool{},
		notices:  map[sale.OrderID]time.Time{},
		restocks: map[stock][]restock{},
		sales:    map[string]wire.NewSale{},
		latest:   map[string]string{shortPrefix: rig.Slug},

		commitments: map[string]string{},
	}
}

func (t *told) noteSale(definition wire.NewSale, draw *wire.DrawState) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sales[definition.Slug] = definition
	t.latest[strings.TrimRight(definition.Slug, "0123456789")] = definition.Slug
	if draw != nil {
		t.commitments[definition.Slug] = draw.Commitment
	}
}

// restock is the sum of a stock's changes, from some time on.
type restock struct {
	from  time.Time
	units int64
}

// noteRestock notes a rise before it is sent, and a cut once it is known to be made. So the sum is never too low.
func (t *told) noteRestock(of stock, delta int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if delta < 0 {
		t.cuts++
	}
	if before := t.restocks[of]; len(before) > 0 {
		delta += before[len(before)-1].units
	}
	t.restocks[of] = append(t.restocks[of], restock{from: time.Now(), units: delta})
}

func (t *told) noteSent(r sale.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sent[r.ID] = r
}

func (t *told) noteRefused(id sale.OrderID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refused[id] = true
}

func (t *told) noteState(o wire.Order) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.states[o.ID] == nil {
		t.lately = append(t.lately, o.ID)
	}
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

func (t *told) latestSale(prefix string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latest[prefix]
}

func (t *told) acceptedOrders() []sale.OrderID {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.states))
}

// acceptedLately returns the orders that have been accepted since its last call.
func (t *told) acceptedLately() []sale.OrderID {
	t.mu.Lock()
	defer t.mu.Unlock()
	ids := t.lately
	t.lately = nil
	return ids
}
