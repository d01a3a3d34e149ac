package intake

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/internal/batch"
	"doorbuster/internal/codec"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/command"
	"doorbuster/store/ledger"
	"doorbuster/store/reservation"
	"doorbuster/tasks"
)

// receiptInterval returns the minimum time from the start of one receipt write to the start of the next write. The
// argument contains the orders of the earlier write.
//
// Orders that arrive during the interval are written together. That is cheaper for MySQL, because many orders share one
// commit, and the orders of one sale share a row. The interval grows with the earlier write, because a large write
// shows that many orders are arriving. So a caller who sends one order at a time never waits.
func receiptInterval(orders []sale.Order) time.Duration {
	const perOrder, maxForOrders = 80 * time.Microsecond, 8 * time.Millisecond
	const perSale, maxForSales = 300 * time.Microsecond, 6 * time.Millisecond
	sales := map[string]bool{}
	for i := range orders {
		sales[orders[i].ID.Sale()] = true
	}
	forOrders := min(time.Duration(len(orders)-1)*perOrder, maxForOrders)
	return forOrders + min(time.Duration(len(sales)-1)*perSale, maxForSales)
}

// taskInterval is the minimum time between two tasks that are not full. A task costs more than a small receipt does, so
// the receipts that are written during this time share one task.
const taskInterval = 16 * time.Millisecond

// errNotDurable is returned when the gate has accepted an order, but the door cannot confirm that the order is on disk.
// The order could be lost if both Redis and this door stopped, so the door asks the client to retry. The order still
// exists at the gate and keeps its units. The retry therefore returns the same order.
var errNotDurable = &sale.Error{
	Code:   sale.Unavailable,
	Detail: "the order cannot be stored safely at the moment; send the same request again",
}

// receiptWriter saves accepted orders to disk. These writes have their own queue, separate from the queue of calls to
// the gate. So a slow write never delays the response to a request that the gate refuses.
type receiptWriter struct {
	store      *store.Store
	queue      *tasks.Queue
	log        *slog.Logger
	batchSizes prometheus.Observer

	writes *batch.Batcher[sale.Order, bool]
	fsyncs *batch.Batcher[sale.Order, struct{}]
	tasks  *batch.Batcher[codec.TaskReceipt, struct{}]
	buffer *receiptBuffer
}

func newReceiptWriter(c Config) *receiptWriter {
	w := &receiptWriter{
		store:      c.Store,
		queue:      c.Queue,
		log:        c.Log,
		batchSizes: c.Metrics.BatchSize.WithLabelValues("receipt"),
	}
	w.buffer = newReceiptBuffer(c, w.writeAndEnqueue)
	limits := batch.Limits{Size: command.MaxPerTransaction, Waiting: 64, Timeout: timing.ReceiptWrite}
	w.writes = batch.New(limits, w.write)
	w.writes.Interval = receiptInterval
	// Each batch waits until Redis syncs its append-only file, and that wait can take a second. So one batch must have
	// room for all orders that arrive in one second.
	w.fsyncs = batch.New(batch.Limits{Size: 50_000, Waiting: 2, Timeout: 2 * timing.RedisIO}, w.awaitFsync)
	taskLimits := batch.Limits{Size: command.MaxPerTransaction, Waiting: 256, Timeout: timing.GateCall}
	w.tasks = batch.New(taskLimits, w.enqueue)
	w.tasks.Weigh = codec.TaskReceipt.Orders
	w.tasks.Interval = func([]codec.TaskReceipt) time.Duration { return taskInterval }
	return w
}

// receiptWrite tracks a background write of the receipts for some orders. The result contains one bool for each order.
// The bools are all true if MySQL has stored the receipts, and all false otherwise.
type receiptWrite = batch.Call[sale.Order, bool]

func (w *receiptWriter) start(orders ...sale.Order) receiptWrite {
	return w.writes.Start("", orders...)
}

// await waits until the order is on disk. Normally, await returns as soon as the order's receipt is in MySQL. If MySQL
// is unavailable, await waits until Redis has synced the order to Redis's append-only file, or until the deadline.
func (w *receiptWriter) await(ctx context.Context, write receiptWrite, o sale.Order, deadline time.Time) error {
	written, err := write.Wait(ctx)
	if err != nil || written[0] {
		return err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if _, err := w.fsyncs.One(ctx, w.store.Reservations.BatchKey(o.ID.Sale()), o); err != nil {
		w.log.Warn("refusing orders, because MySQL is unavailable and Redis has not confirmed that they are on disk",
			"error", err)
		return errNotDurable
	}
	return nil
}

// The write method writes the orders' receipts to MySQL, and reports for each order whether the write succeeded. While
// MySQL is marked as unavailable, the function writes nothing.
func (w *receiptWriter) write(ctx context.Context, _ string, orders []sale.Order) ([]bool, error) {
	w.batchSizes.Observe(float64(len(orders)))
	if w.buffer.mysqlIsDown() {
		return make([]bool, len(orders)), nil
	}
	err := w.writeAndEnqueue(ctx, batchReceipts(orders))
	if err != nil {
		w.log.Warn("cannot write receipts to MySQL", "error", err)
		w.buffer.markMySQLDown()
	}
	return slices.Repeat([]bool{err == nil}, len(orders)), nil
}

// awaitFsync waits until Redis has synced the orders to the append-only file. awaitFsync then adds the orders' receipts
// to the in-memory buffer. The receipts stay there until MySQL accepts writes again.
func (w *receiptWriter) awaitFsync(ctx context.Context, _ string, orders []sale.Order) ([]struct{}, error) {
	if err := w.store.Reservations.AwaitOnDisk(ctx, orders); err != nil {
		return nil, err
	}
	w.buffer.add(batchReceipts(orders))
	return make([]struct{}, len(orders)), nil
}

// receiptBatch contains the receipts for a group of orders. There is one receipt per sale, and all the receipts have
// the same ID. The batch also contains the task that tells a worker to record these receipts.
type receiptBatch struct {
	receipts      []ledger.Receipt
	task          codec.Task
	orders, bytes int
}

// batchReceipts splits the orders into as few batches as possible, each small enough to be recorded in one transaction.
func batchReceipts(orders []sale.Order) (batches []receiptBatch) {
	const maxBytes = 1 << 20
	for chunk := range batch.Split(orders, command.MaxPerTransaction, maxBytes, (*sale.Order).Size) {
		rb := receiptBatch{orders: len(chunk)}
		for i := range chunk {
			rb.bytes += chunk[i].Size()
		}
		rb.receipts, rb.task = reservation.NewReceipts(chunk)
		batches = append(batches, rb)
	}
	return batches
}

// writeAndEnqueue writes the receipts to MySQL, and then enqueues the tasks that tell workers about the receipts. The
// sequence matters. If a task ran before the commit, the worker would find no receipts, and would wrongly assume that
// the orders were already recorded.
func (w *receiptWriter) writeAndEnqueue(ctx context.Context, batches []receiptBatch) error {
	var all []ledger.Receipt
	for _, rb := range batches {
		all = append(all, rb.receipts...)
	}
	if err := w.store.Reservations.WriteReceipts(ctx, all); err != nil {
		return err
	}
	for _, rb := range batches {
		if err := w.tasks.Start("", rb.task.Receipts...).Refusal(); err != nil {
			w.log.Warn(notEnqueued, "error", "the queue is too slow")
		}
	}
	return nil
}

const notEnqueued = "cannot enqueue a task; the workers' recovery job will record its orders"

// enqueue adds a task to the queue. No request waits for this. A failure loses no order, because workers also search
// periodically for receipts that are not recorded yet.
func (w *receiptWriter) enqueue(ctx context.Context, _ string, receipts []codec.TaskReceipt) ([]struct{}, error) {
	err := w.queue.Enqueue(ctx, codec.Task{Receipts: receipts})
	if err != nil {
		w.log.Warn(notEnqueued, "error", err)
	}
	return make([]struct{}, len(receipts)), err
}

// close waits for the running writes, and then writes the buffered receipts. It retries until ctx ends.
func (w *receiptWriter) close(ctx context.Context) error {
	w.writes.Wait()
	w.fsyncs.Wait()
	err := w.buffer.flushBeforeStop(ctx)
	w.tasks.Wait()
	return err
}
