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

// clientLog stores the clients' requests and responses. The checks at the end of the test compare Doorbuster's data
// with this log. The checks do not need to lock mu, because all clients have stopped by then.
type clientLog struct {
	mu            sync.Mutex
	sent          map[sale.OrderID]sale.Request
	refused       map[sale.OrderID]bool // orders that were refused at the first attempt, and so never accepted
	states        map[sale.OrderID][]wire.Order
	newlyAccepted []sale.OrderID // orders accepted since the last call of takeNewlyAccepted
	payments      map[sale.OrderID][]string
	refunded      map[sale.OrderID]bool      // orders that got a refund of refundAmount
	paymentStarts map[sale.OrderID]time.Time // when each payment was first sent
	restocks      map[stock][]restock
	lateRefunds   atomic.Int64 // the number of late payments that must be refunded
	cuts          int
	sales         map[string]wire.NewSale
	latest        map[string]string // the slug of the newest sale for each slug prefix

	// The commitments map is keyed by a sale's slug. Each value is the hash of the secret for that sale's draw, as
	// returned when the sale was created.
	commitments map[string]string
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

func (l *clientLog) noteEnd(slug, endsAt string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	definition := l.sales[slug]
	definition.EndsAt = endsAt
	l.sales[slug] = definition
}

// The type "restock" stores the running total of a stock's changes. The field "units" is the total, and the field
// "from" is the time at which the total got this value.
type restock struct {
	from  time.Time
	units int64
}

// noteRestock logs a stock change. Log an increase before sending the request. Log a decrease after the request has
// succeeded. This way, the logged stock is never lower than the real stock.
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

// takeNewlyAccepted returns the orders that have been accepted since the previous call.
func (l *clientLog) takeNewlyAccepted() []sale.OrderID {
	l.mu.Lock()
	defer l.mu.Unlock()
	ids := l.newlyAccepted
	l.newlyAccepted = nil
	return ids
}
