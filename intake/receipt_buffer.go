package intake

import (
	"context"
	"fmt"
	"sync"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/internal/batch"
	"doorbuster/internal/periodic"
	"doorbuster/internal/timing"
	"doorbuster/store"
	"doorbuster/store/command"
)

// extraBufferedOrders is how many orders a door may hold beyond one sale's full backlog.
const extraBufferedOrders = 100_000

// maxBufferedBytes bounds them as well, for orders with many lines or much metadata.
const maxBufferedBytes = 128 << 20

// receiptBuffer is the receipts of accepted orders that MySQL has not taken. Until it has, those orders are only here and in
// Redis.
type receiptBuffer struct {
	store     *store.Store
	write     func(context.Context, []receiptBatch) error
	gauge     prometheus.Gauge
	maxOrders int
	retryNow  chan struct{} // has a first write tried again at once

	mu        sync.Mutex
	batches   []receiptBatch
	orders    int
	bytes     int
	mysqlDown bool // from a write that failed until one that works
}

func newReceiptBuffer(c Config, write func(context.Context, []receiptBatch) error) *receiptBuffer {
	return &receiptBuffer{
		store:     c.Store,
		write:     write,
		gauge:     c.Metrics.BufferedOrders,
		maxOrders: c.MaxQueued + extraBufferedOrders,
		retryNow:  make(chan struct{}, 1),
	}
}

// full reports whether the door must accept no more.
func (b *receiptBuffer) full() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.orders >= b.maxOrders || b.bytes >= maxBufferedBytes
}

func (b *receiptBuffer) mysqlIsDown() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.mysqlDown
}

// markMySQLDown counts MySQL as away until it has taken a write.
func (b *receiptBuffer) markMySQLDown() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mysqlDown = true
	select {
	case b.retryNow <- struct{}{}:
	default:
	}
}

func (b *receiptBuffer) add(batches []receiptBatch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batches = append(b.batches, batches...)
	b.count(batches, 1)
}

// oldest returns as many of the first parcels as one write should take.
func (b *receiptBuffer) oldest() []receiptBatch {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := batch.Fit(b.batches, 4*command.MaxPerTransaction, func(r *receiptBatch) int { return r.orders })
	return b.batches[:n]
}

// drop forgets the first n parcels, after a write that MySQL has taken.
func (b *receiptBuffer) drop(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mysqlDown = false
	b.count(b.batches[:n], -1)
	clear(b.batches[:n])
	b.batches = b.batches[n:]
}

func (b *receiptBuffer) count(batches []receiptBatch, sign int) {
	for _, rb := range batches {
		b.orders += sign * rb.orders
		b.bytes += sign * rb.bytes
	}
	b.gauge.Set(float64(b.orders))
}

// flush writes until nothing is held, or a write fails. Only one call may run at a time.
func (b *receiptBuffer) flush(ctx context.Context) error {
	for next := b.oldest(); len(next) > 0; next = b.oldest() {
		writeCtx, cancel := context.WithTimeout(ctx, timing.ReceiptWrite)
		err := b.write(writeCtx, next)
		cancel()
		if err != nil {
			return err
		}
		b.drop(len(next))
	}
	return nil
}

// retry writes the receipts that are held. If there are none, it tries whether MySQL is back.
func (b *receiptBuffer) retry(ctx context.Context) error {
	if err := b.flush(ctx); err != nil || !b.mysqlIsDown() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timing.ReceiptWrite)
	defer cancel()
	if err := b.store.Reservations.ProbeWrite(ctx); err != nil {
		return err
	}
	b.drop(0)
	return nil
}

func (b *receiptBuffer) job() periodic.Job {
	const warning = "MySQL still does not take receipts"
	return periodic.Job{Interval: timing.ReceiptRetry, Wake: b.retryNow, Run: b.retry, Warning: warning}
}

// flushBeforeStop is the last attempt of a door that is stopping.
func (b *receiptBuffer) flushBeforeStop(ctx context.Context) error {
	write := func() (struct{}, error) { return struct{}{}, b.flush(ctx) }
	retryPolicy := backoff.NewConstantBackOff(timing.ReceiptRetry)
	if _, err := backoff.Retry(ctx, write, backoff.WithBackOff(retryPolicy)); err != nil {
		return fmt.Errorf("%w: %w", b.unwritten(), err)
	}
	return nil
}

// unwritten returns an error that says how many orders are held, or nil if none is.
func (b *receiptBuffer) unwritten() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.orders == 0 {
		return nil
	}
	const detail = "%d accepted orders have no receipt in MySQL; keep Redis's data until a worker has recorded them"
	return fmt.Errorf(detail, b.orders)
}
