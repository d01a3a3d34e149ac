// Package intake keeps the promise behind a 202. It reserves an order's units at the gate, puts a receipt for
// the order into MySQL, and enqueues the task that has it recorded. It knows nothing of HTTP.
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
	"doorbuster/store/reservation"
	"doorbuster/tasks"
)

// Config is what an intake needs.
type Config struct {
	Store   *store.Store
	Queue   *tasks.Queue
	Metrics *metrics.Metrics
	Log     *slog.Logger

	MaxQueued int // in one sale
}

// Intake takes one door's orders.
type Intake struct {
	store      *store.Store
	maxQueued  int
	batchSizes prometheus.Observer

	reserving *batch.Batcher[sale.Request, gateAnswer]
	receipts  *receiptWriter
	replays   replaySet
	refusals  refusalCounts

	stop       context.CancelFunc
	background sync.WaitGroup
}

// New returns an intake. [Intake.Close] ends its background work.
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
	for _, job := range []periodic.Job{in.receipts.buffer.job(), heartbeatJob(c.Store), in.refusals.job(c.Store)} {
		in.background.Go(func() { job.Repeat(ctx, c.Log) })
	}
	return in
}

// Order answers a request within [timing.Request]. If the order in its result is queued, that order is on a
// disk.
func (in *Intake) Order(ctx context.Context, r sale.Request) sale.Result {
	deadline := time.Now().Add(timing.Request)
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

// acceptReplay gives the replay of a queued order a receipt, since its first door may have died before writing
// one. However often it is replayed, it gets only one more from this door.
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

// gateAnswer is the gate's answer to one request. A new order also has the write of its receipt, which has begun.
type gateAnswer struct {
	reservation.Reservation
	writing *receiptWrite
}

// reserve takes a batch of requests to the gate. It hands all the new orders to one write. If each request did that for
// itself, the first order would get a write, a task and a transaction of its own.
func (in *Intake) reserve(ctx context.Context, _ string, requests []sale.Request) ([]gateAnswer, error) {
	in.batchSizes.Observe(float64(len(requests)))
	maxQueued := in.maxQueued
	if in.receipts.buffer.full() {
		maxQueued = 0 // the gate still answers refusals, and replays of recorded orders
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

// Close writes the receipts that are held, trying for as long as ctx allows. It returns an error if some are left. Call
// it after the last order.
func (in *Intake) Close(ctx context.Context) error {
	in.reserving.Wait()
	in.stop()
	in.background.Wait()
	return in.receipts.close(ctx)
}

// Unwritten returns an error if the door has accepted orders whose receipts MySQL has not taken.
func (in *Intake) Unwritten() error { return in.receipts.buffer.unwritten() }
