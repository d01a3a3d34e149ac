package intake

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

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

// receiptInterval returns the least time from a write of these orders to the next write. Receipts cost MySQL a commit
// for each write and a row for each sale, whatever their size. A lone order does not wait.
func receiptInterval(orders []sale.Order) time.Duration {
	const perCommit, perSale, maxForSales = 8 * time.Millisecond, 300 * time.Microsecond, 6 * time.Millisecond
	sales := map[string]bool{}
	for i := range orders {
		sales[orders[i].ID.Sale()] = true
	}
	return perCommit + min(time.Duration(len(sales)-1)*perSale, maxForSales)
}

// maxEnqueueing bounds the tasks that wait for a slow Redis.
const maxEnqueueing = 32

// errNotDurable refuses an order that would be lost if Redis and this door both stopped. The order keeps its hold, so the
// buyer's retry finds it.
var errNotDurable = &sale.Error{
	Code:   sale.Unavailable,
	Detail: "the order cannot be stored safely just now; send the same request again",
}

// receiptWriter puts the orders that have won their units on a disk. They have batches of their own, so that a slow write
// holds up no refusal.
type receiptWriter struct {
	store      *store.Store
	queue      *tasks.Queue
	log        *slog.Logger
	batchSizes prometheus.Observer

	writes     *batch.Batcher[sale.Order, bool]
	fsyncs     *batch.Batcher[sale.Order, struct{}]
	enqueueing errgroup.Group
	buffer     *receiptBuffer
}

func newReceiptWriter(c Config) *receiptWriter {
	w := &receiptWriter{store: c.Store, queue: c.Queue, log: c.Log, batchSizes: c.Metrics.BatchSize.WithLabelValues("receipt")}
	w.buffer = newReceiptBuffer(c, w.writeAndEnqueue)
	limits := batch.Limits{Size: command.MaxPerTransaction, Waiting: 64, Timeout: timing.ReceiptWrite}
	w.writes = batch.New(limits, w.write)
	w.writes.Interval = receiptInterval
	// Redis may sync its file only once a second, so one batch must take all the orders of that second.
	w.fsyncs = batch.New(batch.Limits{Size: 50_000, Waiting: 2, Timeout: 2 * timing.RedisIO}, w.awaitFsync)
	w.enqueueing.SetLimit(maxEnqueueing)
	return w
}

// receiptWrite is the write of some orders' receipts. Its outputs are all the same: whether MySQL has the receipts.
type receiptWrite = batch.Call[sale.Order, bool]

func (w *receiptWriter) start(orders ...sale.Order) receiptWrite {
	return w.writes.Start("", orders...)
}

// await returns nil once an order of that write is on a disk: as a receipt in MySQL or, while MySQL is away, in Redis's
// append-only file. It gives up at the deadline.
func (w *receiptWriter) await(ctx context.Context, write receiptWrite, o sale.Order, deadline time.Time) error {
	written, err := write.Wait(ctx)
	if err != nil || written[0] {
		return err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if _, err := w.fsyncs.One(ctx, w.store.Reservations.BatchKey(o.ID.Sale()), o); err != nil {
		w.log.Warn("refusing orders, because MySQL is away and Redis does not have them on disk", "error", err)
		return errNotDurable
	}
	return nil
}

// write reports for each order whether MySQL has its receipt.
func (w *receiptWriter) write(ctx context.Context, _ string, orders []sale.Order) ([]bool, error) {
	w.batchSizes.Observe(float64(len(orders)))
	if w.buffer.mysqlIsDown() {
		return make([]bool, len(orders)), nil
	}
	err := w.writeAndEnqueue(ctx, batchReceipts(orders))
	if err != nil {
		w.log.Warn("MySQL does not take receipts", "error", err)
		w.buffer.markMySQLDown()
	}
	return slices.Repeat([]bool{err == nil}, len(orders)), nil
}

// awaitFsync waits until Redis has the orders on disk. The door then holds their receipts until MySQL takes them.
func (w *receiptWriter) awaitFsync(ctx context.Context, _ string, orders []sale.Order) ([]struct{}, error) {
	if err := w.store.Reservations.AwaitOnDisk(ctx, orders); err != nil {
		return nil, err
	}
	w.buffer.add(batchReceipts(orders))
	return make([]struct{}, len(orders)), nil
}

// receiptBatch is the receipts that share an id, and the task that names them.
type receiptBatch struct {
	receipts      []ledger.Receipt
	task          codec.Task
	orders, bytes int
}

// batchReceipts packs orders into as few parcels as one transaction each can record.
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

// writeAndEnqueue enqueues the tasks only once their receipts have committed, since a task succeeds when it finds its
// receipts gone.
func (w *receiptWriter) writeAndEnqueue(ctx context.Context, batches []receiptBatch) error {
	var all []ledger.Receipt
	for _, rb := range batches {
		all = append(all, rb.receipts...)
	}
	if err := w.store.Reservations.WriteReceipts(ctx, all); err != nil {
		return err
	}
	for _, rb := range batches {
		w.enqueue(rb.task)
	}
	return nil
}

// enqueue lets nobody wait for the task. Without one, the orders are only recorded later.
func (w *receiptWriter) enqueue(task codec.Task) {
	const notEnqueued = "a task was not enqueued; the recovery loop will record its orders"
	started := w.enqueueing.TryGo(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), timing.GateCall)
		defer cancel()
		if err := w.queue.Enqueue(ctx, task); err != nil {
			w.log.Warn(notEnqueued, "error", err)
		}
		return nil
	})
	if !started {
		w.log.Warn(notEnqueued, "error", "the queue is too slow")
	}
}

// close writes the receipts that are held, trying for as long as ctx allows.
func (w *receiptWriter) close(ctx context.Context) error {
	w.writes.Wait()
	w.fsyncs.Wait()
	err := w.buffer.flushBeforeStop(ctx)
	_ = w.enqueueing.Wait() // they log their own errors
	return err
}
