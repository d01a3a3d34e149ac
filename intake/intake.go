// Package intake accepts orders, and makes sure that an accepted order is on disk before the door answers 202. The
// package first reserves the order's units at the gate, and then writes a receipt to MySQL. Finally, it enqueues a task
// that tells a worker to record the order. The package contains no HTTP code.
package intake

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/internal/batch"
	"doorbuster/internal/metrics"
	"doorbuster/internal/periodic"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/ledger"
	"doorbuster/store/reservation"
	"doorbuster/tasks"
)

// Config contains the dependencies and settings of an [Intake].
type Config struct {
	Store   *store.Store
	Queue   *tasks.Queue
	Metrics *metrics.Metrics
	Log     *slog.Logger

	MaxQueued int // the maximum number of queued orders in one sale
}

// Intake accepts or refuses the order requests of one door.
type Intake struct {
	store      *store.Store
	maxQueued  int
	batchSizes prometheus.Observer

	reserving *batch.Batcher[sale.Request, gateAnswer]
	receipts  *receiptWriter
	replays   replaySet
	refusals  refusalCounts
	blocked   blockList

	stop       context.CancelFunc
	background sync.WaitGroup
}

// New returns an Intake and starts its periodic jobs. [Intake.Close] stops the jobs.
func New(c Config) *Intake {
	ctx, stop := context.WithCancel(context.Background())
	in := &Intake{
		store:      c.Store,
		maxQueued:  c.MaxQueued,
		batchSizes: c.Metrics.BatchSize.WithLabelValues("reserve"),
		receipts:   newReceiptWriter(c),
		stop:       stop,
	}
	in.reserving = batch.New(batch.Limits{Size: sale.MaxEntryOrders, Waiting: 64, Timeout: timing.GateCall}, in.reserve)
	in.blocked.ledger = c.Store.Ledger
	in.blocked.current.Store(&ledger.BlockList{})

	jobs := []periodic.Job{in.receipts.buffer.job(), heartbeatJob(c.Store), in.refusals.job(c.Store), in.blocked.job()}
	for _, job := range jobs {
		in.background.Go(func() { job.Repeat(ctx, c.Log) })
	}
	return in
}

// Order accepts or refuses an order request. The method's timeout is [timing.Request]. If the result is an order with
// the status "queued", the order is already on disk: either in MySQL or in Redis's append-only file.
func (in *Intake) Order(ctx context.Context, r sale.Request) sale.Result {
	deadline := time.Now().Add(timing.Request)
	r.BlockedEverywhere = in.blocked.contains(r.Buyer) // the gate refuses the request, unless it is a retry
	reserved, err := in.reserving.One(ctx, in.store.Reservations.BatchKey(r.ID.Sale()), r)
	switch {
	case err != nil:
		return sale.Result{Err: err}
	case !reserved.Decided():
		return in.store.Reservations.AnswerUndecided(ctx, r, reserved.Reservation)
	case reserved.Order.Status != sale.Queued:
		return reserved.Result
	case reserved.Repeat:
		err = in.acceptReplay(ctx, reserved.Order, deadline)
	default:
		err = in.receipts.await(ctx, *reserved.writing, reserved.Order, deadline)
	}
	if err != nil {
		return sale.Result{Err: err}
	}
	return reserved.Result
}

// acceptReplay handles a repeated request for an order that still has the status "queued". The door that took the first
// request may have crashed before writing a receipt, so acceptReplay writes an extra receipt. It then remembers the
// order, to avoid writing another receipt if the request arrives again.
func (in *Intake) acceptReplay(ctx context.Context, o sale.Order, deadline time.Time) error {
	if in.replays.has(o) {
		return nil
	}
	if in.receipts.buffer.full() {
		return sale.ErrBusy
	}
	if err := in.receipts.await(ctx, in.receipts.start(o), o, deadline); err != nil {
		return err
	}
	in.replays.add(o)
	return nil
}

// gateAnswer is the gate's answer to one order request. If the gate has accepted a new order, the order's receipt is
// being written in the background. The field "writing" tracks that write.
type gateAnswer struct {
	reservation.Reservation
	writing *receiptWrite
}

// The reserve method sends a batch of order requests to the gate. It then passes the newly accepted orders to the
// receipt writer, which works in the background.
//
// The orders are passed in a single call, because the writer starts as soon as it receives an order. With one call per
// order, the first order would be written alone, and would need its own receipt, worker task and transaction.
func (in *Intake) reserve(ctx context.Context, _ string, requests []sale.Request) ([]gateAnswer, error) {
	in.batchSizes.Observe(float64(len(requests)))
	maxQueued := in.maxQueued
	if in.receipts.buffer.full() {
		// The door has no room to buffer more receipts, so the gate must accept no new orders. A limit of 0 queued
		// orders has that effect. The gate still returns refusals such as "sold out", and still answers repeated
		// requests for orders that are already in the ledger.
		maxQueued = 0
	}
	answers, err := in.store.Reservations.Reserve(ctx, requests, maxQueued)
	if err != nil {
		return nil, err
	}
	reservations := make([]gateAnswer, len(answers))
	writing := new(receiptWrite)
	var orders []sale.Order
	for i, r := range answers {
		reservations[i] = gateAnswer{Reservation: r, writing: writing}
		switch {
		case !r.Decided():
		case r.Err != nil:
			in.refusals.count(requests[i].ID.Sale(), sale.CodeOf(r.Err))
		case r.Order.Status == sale.Queued && !r.Repeat:
			orders = append(orders, r.Order)
		}
	}
	if len(orders) > 0 {
		*writing = in.receipts.start(orders...)
	}
	return reservations, nil
}

// Close stops the periodic jobs, and writes the buffered receipts to MySQL. It retries until ctx ends, and returns an
// error if some receipts are still unwritten. Call Close after the last call to [Intake.Order].
func (in *Intake) Close(ctx context.Context) error {
	in.reserving.Wait()
	in.stop()
	in.background.Wait()
	return in.receipts.close(ctx)
}

// Unwritten returns an error if the receipt of any accepted order is not in MySQL yet.
func (in *Intake) Unwritten() error { return in.receipts.buffer.unwritten() }
