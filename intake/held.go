package intake

import (
	"context"
	"fmt"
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

// held is the receipts of accepted orders that MySQL has not taken. Until it has, those orders are only here and in
// Redis.
type held struct {
	store     *store.Store
	write     func(context.Context, []parcel) error
	gauge     prometheus.Gauge
	maxOrders int
	failed    chan struct{} // has a first write tried again at once

	mu      sync.Mutex
	parcels []parcel
	orders  int
	bytes   int
	away    bool // from a write that failed until one that works
}

func newHeld(c Config, write func(context.Context, []parcel) error) *held {
	return &held{
		store:     c.Store,
		write:     write,
		gauge:     c.Metrics.HeldOrders,
		maxOrders: c.MaxQueued + spareOrders,
		failed:    make(chan struct{}, 1),
	}
}

// full reports whether the door must accept no more.
func (h *held) full() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.orders >= h.maxOrders || h.bytes >= maxHeldBytes
}

func (h *held) mysqlIsAway() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.away
}

// noteAway counts MySQL as away until it has taken a write.
func (h *held) noteAway() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.away = true
	select {
	case h.failed <- struct{}{}:
	default:
	}
}

func (h *held) add(parcels []parcel) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.parcels = append(h.parcels, parcels...)
	h.count(parcels, 1)
}

// oldest returns as many of the first parcels as one write should take.
func (h *held) oldest() []parcel {
	h.mu.Lock()
	defer h.mu.Unlock()
	n := 0
	for orders := 0; n < len(h.parcels) && orders < 4*store.MaxCommands; n++ {
		orders += h.parcels[n].orders
	}
	return h.parcels[:n]
}

// drop forgets the first n parcels, after a write that MySQL has taken.
func (h *held) drop(n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.away = false
	h.count(h.parcels[:n], -1)
	clear(h.parcels[:n])
	h.parcels = h.parcels[n:]
}

func (h *held) count(parcels []parcel, sign int) {
	for _, p := range parcels {
		h.orders += sign * p.orders
		h.bytes += sign * p.bytes
	}
	h.gauge.Set(float64(h.orders))
}

// writeAll writes until nothing is held, or a write fails. Only one call may run at a time.
func (h *held) writeAll(ctx context.Context) error {
	for next := h.oldest(); len(next) > 0; next = h.oldest() {
		attempt, cancel := context.WithTimeout(ctx, timing.Receipt)
		err := h.write(attempt, next)
		cancel()
		if err != nil {
			return err
		}
		h.drop(len(next))
	}
	return nil
}

// retry writes the receipts that are held. If there are none, it tries whether MySQL is back.
func (h *held) retry(ctx context.Context) error {
	if err := h.writeAll(ctx); err != nil || !h.mysqlIsAway() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timing.Receipt)
	defer cancel()
	if err := h.store.TryWriting(ctx); err != nil {
		return err
	}
	h.drop(0)
	return nil
}

func (h *held) chore() chore {
	const warning = "MySQL still does not take receipts"
	return chore{interval: timing.ReceiptRetry, early: h.failed, run: h.retry, warning: warning}
}

// writeLast is the last attempt of a door that is stopping.
func (h *held) writeLast(ctx context.Context) error {
	write := func() (struct{}, error) { return struct{}{}, h.writeAll(ctx) }
	pauses := backoff.NewConstantBackOff(timing.ReceiptRetry)
	if _, err := backoff.Retry(ctx, write, backoff.WithBackOff(pauses)); err != nil {
		return fmt.Errorf("%w: %w", h.unwritten(), err)
	}
	return nil
}

// unwritten returns an error that says how many orders are held, or nil if none is.
func (h *held) unwritten() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.orders == 0 {
		return nil
	}
	const detail = "%d accepted orders have no receipt in MySQL; keep Redis's data until a worker has recorded them"
	return fmt.Errorf(detail, h.orders)
}
