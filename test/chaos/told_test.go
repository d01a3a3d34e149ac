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

// clientLog is what the clients were told. The judge trusts nothing else, and reads
// the fields directly once the crowd has stopped.
type clientLog struct {
	mu            sync.Mutex
	sent          map[sale.OrderID]sale.Request
	refused       map[sale.OrderID]bool // at the first attempt, so for certain
	states        map[sale.OrderID][]wire.Order
	newlyAccepted []sale.OrderID // the latest to be accepted
	payments      map[sale.OrderID][]string
	refunded      map[sale.OrderID]bool      // each by refundAmount
	paymentStarts map[sale.OrderID]time.Time // when the provider began to send its notice
	restocks      map[stock][]restock
	lateRefunds   atomic.Int64 // payments that were due back because they came late
	cuts          int
	sales         map[string]wire.NewSale
	latest        map[string]string // the slug of the last sale, by its prefix

	commitments map[string]string // of the sales with a draw, as they were created
}

func newClientLog() *clientLog {
	return &clientLog{
		sent:          map[sale.OrderID]sale.Request{},
		refused:       map[sale.OrderID]bool{},
		states:        map[sale.OrderID][]wire.Order{},
		payments:      map[sale.OrderID][]string{},
		refunded:      map[sale.OrderID]bool{},
		paymentStarts: map[sale.OrderID]time.Time{},
		restocks:      map[stock][]restock{},
		sales:         map[string]wire.NewSale{},
		latest:        map[string]string{shortPrefix: rig.Slug},

		commitments: map[string]string{},
	}
}

func (l *clientLog) noteSale(definition wire.NewSale, draw *wire.DrawState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sales[definition.Slug] = definition
	l.latest[strings.TrimRight(definition.Slug, "0123456789")] = definition.Slug
	if draw != nil {
		l.commitments[definition.Slug] = draw.Commitment
	}
}

// restock is the sum of a stock's changes, from some time on.
type restock struct {
	from  time.Time
	units int64
}

// noteRestock notes a rise before it is sent, and a cut once it is known to be made. So the sum is never too low.
func (l *clientLog) noteRestock(target stock, delta int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delta < 0 {
		l.cuts++
	}
	if before := l.restocks[target]; len(before) > 0 {
		delta += before[len(before)-1].units
	}
	l.restocks[target] = append(l.restocks[target], restock{from: time.Now(), units: delta})
}

func (l *clientLog) noteSent(r sale.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sent[r.ID] = r
}

func (l *clientLog) noteRefused(id sale.OrderID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refused[id] = true
}

func (l *clientLog) noteState(o wire.Order) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.states[o.ID] == nil {
		l.newlyAccepted = append(l.newlyAccepted, o.ID)
	}
	l.states[o.ID] = append(l.states[o.ID], o)
}

func (l *clientLog) notePayment(id sale.OrderID, reference string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.payments[id] = append(l.payments[id], reference)
}

func (l *clientLog) noteRefund(id sale.OrderID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refunded[id] = true
}

func (l *clientLog) notePaymentStart(id sale.OrderID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paymentStarts[id] = time.Now()
}

func (l *clientLog) latestSale(prefix string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest[prefix]
}

func (l *clientLog) acceptedOrders() []sale.OrderID {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.states))
}

// takeNewlyAccepted returns the orders that have been accepted since its last call.
func (l *clientLog) takeNewlyAccepted() []sale.OrderID {
	l.mu.Lock()
	defer l.mu.Unlock()
	ids := l.newlyAccepted
	l.newlyAccepted = nil
	return ids
}
