package intake

import (
	"context"
	"log/slog"
	"sync"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/internal/timing"
	"doorbuster/store"
)

// spareOrders is how many orders a door may hold beyond one sale's full backlog.
const spareOrders = 100_000

// maxHeldBytes bounds them as well, for orders with many lines or much metadata.
const maxHeldBytes = 128 << 20

// held is the receipts that MySQL has not taken. Until it has, their orders are only here and in Redis.
type held struct {
	store     *store.Store
	log       *slog.Logger
	gauge     prometheus.Gauge
	maxOrders int
	refused   chan struct{} // has a first write tried again at once

	mu       sync.Mutex
	receipts []store.Receipt
	orders   int
	bytes    int
	away     bool // from a write that failed until one that works
}

func newHeld(c Config) *held {
	return &held{
		store:     c.Store,
		log:       c.Log,
		gauge:     c.Metrics.HeldOrders,
		maxOrders: c.MaxQueued + spareOrders,
		refused:   make(chan struct{}, 1),
	}
}

// full reports whether the door must accept no more.
func (h *held) full() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.orders >= h.maxOrders || h.bytes >= maxHeldBytes
}

// addIfAway keeps receipts for later if MySQL counts as away, and reports whether it did.
func (h *held) addIfAway(receipts []store.Receipt) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.away {
		h.append(receipts)
	}
	return h.away
}

// addRefused keeps receipts that could not be written, and counts MySQL as away until it has taken some.
func (h *held) addRefused(receipts []store.Receipt) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.away = true
	h.append(receipts)
	select {
	case h.refused <- struct{}{}:
	default:
	}
}

func (h *held) append(receipts []store.Receipt) {
	h.receipts = append(h.receipts, receipts...)
	h.count(receipts, 1)
}

// oldest returns the next receipts to write.
func (h *held) oldest() []store.Receipt {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.receipts[:store.FittingOneWrite(h.receipts)]
}

// drop forgets the first n receipts, which MySQL has taken.
func (h *held) drop(n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.away = false
	h.count(h.receipts[:n], -1)
	clear(h.receipts[:n])
	h.receipts = h.receipts[n:]
}

func (h *held) count(receipts []store.Receipt, sign int) {
	for _, r := range receipts {
		h.orders += sign * r.Orders
		h.bytes += sign * len(r.Body)
	}
	h.gauge.Set(float64(h.orders))
}

// writeAll writes until nothing is held, or a write fails. Only one call may run at a time.
func (h *held) writeAll(ctx context.Context) error {
	for next := h.oldest(); len(next) > 0; next = h.oldest() {
		attempt, cancel := context.WithTimeout(ctx, timing.Receipt)
		err := h.store.WriteReceipts(attempt, next)
		cancel()
		if err != nil {
			return err
		}
		h.drop(len(next))
	}
	return nil
}

func (h *held) chore() chore {
	const warning = "holding receipts until MySQL takes them"
	return chore{interval: timing.ReceiptRetry, early: h.refused, run: h.writeAll, warning: warning}
}

// writeLast is the last attempt of a door that is stopping.
func (h *held) writeLast(ctx context.Context) {
	write := func() (struct{}, error) { return struct{}{}, h.writeAll(ctx) }
	pauses := backoff.NewConstantBackOff(timing.ReceiptRetry)
	if _, err := backoff.Retry(ctx, write, backoff.WithBackOff(pauses)); err != nil {
		h.log.Warn("stopping with accepted orders that only Redis has", "orders", h.orders, "error", err)
	}
}
