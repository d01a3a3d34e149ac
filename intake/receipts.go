package intake

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"doorbuster/internal/batch"
	"doorbuster/internal/codec"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/tasks"
)

// receiptInterval is the least time between two writes. What receipts cost MySQL is the number of their
// commits, not their size. A lone order does not wait for it.
const receiptInterval = 8 * time.Millisecond

// maxEnqueueing bounds the tasks that wait for a slow Redis.
const maxEnqueueing = 32

// receipts turns the orders that have won their units into one task, and one write to MySQL. They have a
// batch of their own, so that a slow write holds up no refusal.
type receipts struct {
	store *store.Store
	queue *tasks.Queue
	log   *slog.Logger
	sizes prometheus.Observer

	batches    *batch.Batcher[sale.Order, struct{}]
	enqueueing errgroup.Group
	held       *held
}

func newReceipts(c Config) *receipts {
	r := &receipts{
		store: c.Store,
		queue: c.Queue,
		log:   c.Log,
		sizes: c.Metrics.BatchSize.WithLabelValues("receipt"),
		held:  newHeld(c),
	}
	limits := batch.Limits{Size: store.MaxCommands, Waiting: 64, Interval: receiptInterval, Timeout: timing.Receipt}
	r.batches = batch.New(limits, r.write)
	r.enqueueing.SetLimit(maxEnqueueing)
	return r
}

// accept returns once the order's receipt is in MySQL or, if that is away, is held for it.
func (r *receipts) accept(ctx context.Context, o sale.Order) error {
	_, err := r.batches.One(ctx, "", o)
	return err
}

func (r *receipts) write(ctx context.Context, _ string, orders []sale.Order) ([]struct{}, error) {
	r.sizes.Observe(float64(len(orders)))
	accepted := make([]struct{}, len(orders))
	var receipts []store.Receipt
	for len(orders) > 0 {
		id, err := uuid.NewV7()
		if err != nil {
			return nil, err
		}
		task := codec.Task{Receipt: id.String(), Orders: orders[:fittingATask(orders)]}
		bySale := store.ReceiptsOf(task)
		if len(bySale) == 1 {
			r.enqueue(bySale[0].Body) // which is the whole task
		} else {
			r.enqueue(codec.AppendTask(nil, task))
		}
		receipts = append(receipts, bySale...)
		orders = orders[len(task.Orders):]
	}
	if r.held.addIfAway(receipts) {
		return accepted, nil
	}
	if err := r.store.WriteReceipts(ctx, receipts); err != nil {
		r.log.Warn("accepting orders without receipts until MySQL takes them", "error", err)
		r.held.addRefused(receipts)
	}
	return accepted, nil
}

// fittingATask returns how many of the first orders go into one task. Only very large ones need a second.
func fittingATask(orders []sale.Order) int {
	const maxBytes = 1 << 20
	size := 0
	for i := range orders {
		size += orders[i].Size()
		if size > maxBytes {
			return i + 1
		}
	}
	return len(orders)
}

// enqueue lets nobody wait for the task. Without one, the orders are only recorded later.
func (r *receipts) enqueue(payload []byte) {
	const notEnqueued = "orders were not enqueued; the sweeper will record them"
	started := r.enqueueing.TryGo(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), timing.Gate)
		defer cancel()
		if err := r.queue.Enqueue(ctx, payload); err != nil {
			r.log.Warn(notEnqueued, "error", err)
		}
		return nil
	})
	if !started {
		r.log.Warn(notEnqueued, "error", "the queue is too slow")
	}
}

func (r *receipts) wait() {
	r.batches.Wait()
	_ = r.enqueueing.Wait() // they log their own errors
}
