// Package worker handles the tasks that record accepted orders, and runs the periodic jobs. Any number of workers may
// run at once, and there is no leader. The periodic jobs find their work in MySQL and Redis, so the work still gets
// done if a task is lost.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/schedule"
	"doorbuster/tasks"
	"doorbuster/worker/webhook"
)

// Config contains the dependencies of a [Worker].
type Config struct {
	Store *store.Store
	Queue *tasks.Queue
	// Redis must be a separate client, used only by asynq. The worker adds a hook to this client, and the hook sleeps
	// after errors. The sleep would slow down any other user of the client.
	Redis   redis.UniversalClient
	Webhook *webhook.Sender // nil if no webhook is configured
	Log     *slog.Logger
}

// Worker is a running asynq server, together with the periodic jobs.
type Worker struct {
	stop     context.CancelFunc
	running  sync.WaitGroup
	longWork *saleQueues
}

// Start starts a worker. The worker stops by itself if it finds data written by a newer release.
func Start(c Config) (*Worker, error) {
	pool := newPool(c)
	recorder := &Recorder{Store: c.Store, Queue: c.Queue, Log: c.Log}
	recovery := &Recovery{
		Recorder:       recorder,
		ReceiptAge:     timing.OverdueReceipt,
		ReservationAge: timing.OrphanedReservation,
	}
	// A task created by an earlier release may contain the only copy of some orders. Suppose that this process crashed
	// while running such a task. Then asynq would hide the task and its orders from other workers for up to two
	// minutes. To avoid this, convert the old tasks into receipts before asynq starts to run tasks.
	timeoutCtx, cancel := context.WithTimeout(context.Background(), timing.Commit)
	defer cancel()
	if err := recovery.maintainQueue(timeoutCtx); err != nil {
		c.Log.Warn("cannot check the queue for tasks of earlier releases; the recovery job will retry", "error", err)
	}
	if err := pool.Start(recorder); err != nil {
		return nil, fmt.Errorf("starting the worker pool: %w", err)
	}

	ctx, stop := context.WithCancel(c.Store.Outdated)
	// The timeout is one hour, because a draw may have to save the ranks of two million orders.
	w := &Worker{stop: stop, longWork: newSaleQueues(ctx, "a draw or a deletion", time.Hour, c.Log)}
	thisWorker := schedule.Worker{
		HasWebhook: c.Webhook != nil && c.Webhook.Types.Has(sale.OrderUnpaid),
		Start: func(slug string, do func(context.Context) error) {
			w.longWork.start(SaleWork{Sale: slug, Run: do})
		},
	}
	sweepers := []Sweeper{
		(&GateSync{Store: c.Store}).Sweeper(),
		recovery.Sweeper(),
		(&Scheduler{Store: c.Store, Worker: thisWorker}).Sweeper(),
		FeedSweeper(c.Store),
		ArchiveSweeper(c.Store),
	}
	if c.Webhook != nil {
		sweepers = append(sweepers, (&Deliverer{Store: c.Store, Webhook: c.Webhook}).Sweeper())
	}
	for _, sweeper := range sweepers {
		w.running.Go(func() { sweeper.run(ctx, c.Log) })
	}
	w.running.Go(func() {
		<-ctx.Done()
		pool.Shutdown()
	})
	return w, nil
}

// poolSize is the number of tasks that a worker handles at once. A large number is cheap, because one MySQL transaction
// records the orders of many tasks. The task handlers mostly wait for that transaction, so more handlers do not cause
// more transactions.
const poolSize = 512

func newPool(c Config) *asynq.Server {
	return tasks.NewServer(c.Redis, asynq.Config{
		Queues:                   map[string]int{c.Queue.Name: 1},
		Concurrency:              poolSize,
		TaskCheckInterval:        20 * time.Millisecond,
		DelayedTaskCheckInterval: time.Second,
		RetryDelayFunc:           retryDelay,
		// A task created by a newer release fails on this worker, and is retried until an upgraded worker runs the
		// task. These failures must not count against the task's retry limit.
		IsFailure:       func(err error) bool { return err != nil && !errors.Is(err, codec.ErrLaterVersion) },
		ShutdownTimeout: StopTime - 500*time.Millisecond,
	}, c.Log)
}

// StopTime is the longest time that [Worker.Stop] takes, as long as MySQL and Redis respond.
const StopTime = 3500 * time.Millisecond

// Stop stops the worker. Running tasks either finish or are returned to the queue.
func (w *Worker) Stop() {
	w.stop()
	w.running.Wait()
	w.longWork.running.Wait()
}
