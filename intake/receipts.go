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
	const forTheCommit, perSale, forAllSales = 8 * time.Millisecond, 300 * time.Microsecond, 6 * time.Millisecond
	sales := map[string]bool{}
	for i := range orders {
		sales[orders[i].ID.Sale()] = true
	}
	return forTheCommit + min(time.Duration(len(sales)-1)*perSale, forAllSales)
}

// maxEnqueueing bounds the tasks that wait for a slow Redis.
const maxEnqueueing = 32

// errOnNoDisk refuses an order that would be lost if Redis and this door both stopped. The order keeps its hold, so the
// buyer's retry finds it.
var errOnNoDisk = &sale.Error{
	Code:   sale.Unavailable,
	Detail: "the order cannot be stored safely just now; send the same request again",
}

// receipts puts the orders that have won their units on a disk. They have batches of their own, so that a slow write
// holds up no refusal.
type receipts struct {
	store *store.Store
	queue *tasks.Queue
	log   *slog.Logger
	sizes prometheus.Observer

	writes     *batch.Batcher[sale.Order, bool]
	syncs      *batch.Batcher[sale.Order, struct{}]
	enqueueing errgroup.Group
	buffer     *receiptBuffer
}

func newReceipts(c Config) *receipts {
	r := &receipts{store: c.Store, queue: c.Queue, log: c.Log, sizes: c.Metrics.BatchSize.WithLabelValues("receipt")}
	r.buffer = newReceiptBuffer(c, r.writeAndEnqueue)
	limits := batch.Limits{Size: command.MaxPerTransaction, Waiting: 64, Timeout: timing.ReceiptWrite}
	r.writes = batch.New(limits, r.write)
	r.writes.Interval = receiptInterval
	// Redis may sync its file only once a second, so one batch must take all the orders of that second.
	r.syncs = batch.New(batch.Limits{Size: 50_000, Waiting: 2, Timeout: 2 * timing.RedisIO}, r.sync)
	r.enqueueing.SetLimit(maxEnqueueing)
	return r
}

// receiptWrite is the write of some orders' receipts. Its outputs are all the same: whether MySQL has the receipts.
type receiptWrite = batch.Call[sale.Order, bool]

func (r *receipts) start(orders ...sale.Order) receiptWrite { return r.writes.Start("", orders...) }

// await returns nil once an order of that write is on a disk: as a receipt in MySQL or, while MySQL is away, in Redis's
// append-only file. It gives up at the deadline.
func (r *receipts) await(ctx context.Context, w receiptWrite, o sale.Order, deadline time.Time) error {
	written, err := w.Wait(ctx)
	if err != nil || written[0] {
		return err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if _, err := r.syncs.One(ctx, r.store.Reservations.BatchKey(o.ID.Sale()), o); err != nil {
		r.log.Warn("refusing orders, because MySQL is away and Redis does not have them on disk", "error", err)
		return errOnNoDisk
	}
	return nil
}

// write reports for each order whether MySQL has its receipt.
func (r *receipts) write(ctx context.Context, _ string, orders []sale.Order) ([]bool, error) {
	r.sizes.Observe(float64(len(orders)))
	if r.buffer.mysqlIsDown() {
		return make([]bool, len(orders)), nil
	}
	err := r.writeAndEnqueue(ctx, batchReceipts(orders))
	if err != nil {
		r.log.Warn("MySQL does not take receipts", "error", err)
		r.buffer.markMySQLDown()
	}
	return slices.Repeat([]bool{err == nil}, len(orders)), nil
}

// sync waits until Redis has the orders on disk. The door then holds their receipts until MySQL takes them.
func (r *receipts) sync(ctx context.Context, _ string, orders []sale.Order) ([]struct{}, error) {
	if err := r.store.Reservations.AwaitOnDisk(ctx, orders); err != nil {
		return nil, err
	}
	r.buffer.add(batchReceipts(orders))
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
		p := receiptBatch{orders: len(chunk)}
		for i := range chunk {
			p.bytes += chunk[i].Size()
		}
		p.receipts, p.task = reservation.NewReceipts(chunk)
		batches = append(batches, p)
	}
	return batches
}

// writeAndEnqueue enqueues the tasks only once their receipts have committed, since a task succeeds when it finds its
// receipts gone.
func (r *receipts) writeAndEnqueue(ctx context.Context, batches []receiptBatch) error {
	var all []ledger.Receipt
	for _, p := range batches {
		all = append(all, p.receipts...)
	}
	if err := r.store.Reservations.WriteReceipts(ctx, all); err != nil {
		return err
	}
	for _, p := range batches {
		r.enqueue(p.task)
	}
	return nil
}

// enqueue lets nobody wait for the task. Without one, the orders are only recorded later.
func (r *receipts) enqueue(task codec.Task) {
	const notEnqueued = "a task was not enqueued; the recovery loop will record its orders"
	started := r.enqueueing.TryGo(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), timing.GateCall)
		defer cancel()
		if err := r.queue.Enqueue(ctx, task); err != nil {
			r.log.Warn(notEnqueued, "error", err)
		}
		return nil
	})
	if !started {
		r.log.Warn(notEnqueued, "error", "the queue is too slow")
	}
}

// close writes the receipts that are held, trying for as long as ctx allows.
func (r *receipts) close(ctx context.Context) error {
	r.writes.Wait()
	r.syncs.Wait()
	err := r.buffer.writeLast(ctx)
	_ = r.enqueueing.Wait() // they log their own errors
	return err
}
