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

// extraBufferedOrders is added to [Config.MaxQueued] to get the maximum number of orders in a [receiptBuffer].
const extraBufferedOrders = 100_000

// maxBufferedBytes limits the memory of the receipt buffer, in case orders have many lines or much metadata.
const maxBufferedBytes = 128 << 20

// receiptBuffer keeps the receipts of accepted orders in memory while MySQL does not accept writes. Until the receipts
// are written, those orders exist only in this buffer and in Redis.
type receiptBuffer struct {
	store     *store.Store
	write     func(context.Context, []receiptBatch) error
	gauge     prometheus.Gauge
	maxOrders int
	retryNow  chan struct{} // after a failed write, a signal on this channel starts a retry at once

	mu        sync.Mutex
	batches   []receiptBatch
	orders    int
	bytes     int
	mysqlDown bool // set by a failed write, and cleared by the next successful write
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

// The method "full" reports whether the buffer has reached a limit. While the buffer is full, the door must not accept
// new orders.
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

// markMySQLDown marks MySQL as unavailable, and wakes the job that retries the writes. The next successful write
// removes the mark.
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

// The method "oldest" returns as many buffered batches as fit into one write, starting with the oldest batch.
func (b *receiptBuffer) oldest() []receiptBatch {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := batch.Fit(b.batches, 4*command.MaxPerTransaction, func(r *receiptBatch) int { return r.orders })
	return b.batches[:n]
}

// drop removes the oldest n batches and marks MySQL as available. Call it after a successful write.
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

// flush writes buffered receipts to MySQL until the buffer is empty or a write fails. Only one call may run at a time.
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

// The method "retry" writes the buffered receipts. If the buffer is empty and MySQL is marked as unavailable, the
// method makes a test write to check whether MySQL has recovered.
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
	const warning = "still cannot write receipts to MySQL"
	return periodic.Job{Interval: timing.ReceiptRetry, Wake: b.retryNow, Run: b.retry, Warning: warning}
}

// flushBeforeStop writes the buffered receipts when the door shuts down. It retries until it succeeds or ctx ends.
func (b *receiptBuffer) flushBeforeStop(ctx context.Context) error {
	write := func() (struct{}, error) { return struct{}{}, b.flush(ctx) }
	retryPolicy := backoff.NewConstantBackOff(timing.ReceiptRetry)
	if _, err := backoff.Retry(ctx, write, backoff.WithBackOff(retryPolicy)); err != nil {
		return fmt.Errorf("%w: %w", b.unwritten(), err)
	}
	return nil
}

// The method "unwritten" returns nil if the buffer is empty. Otherwise it returns an error that says how many orders
// are in the buffer.
func (b *receiptBuffer) unwritten() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.orders == 0 {
		return nil
	}
	const detail = "%d accepted orders have no receipt in MySQL; keep Redis's data until a worker has recorded them"
	return fmt.Errorf(detail, b.orders)
}
