// Package worker records the receipts that tasks name, and runs the background loops. Any number of workers may
// run at once, and none leads. The loops read their work from the stores, so nothing depends on a task surviving.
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
	"doorbuster/store"
	"doorbuster/store/schedule"
	"doorbuster/tasks"
	"doorbuster/worker/webhook"
)

// Config is what a worker needs.
type Config struct {
	Store *store.Store
	Queue *tasks.Queue
	// Redis is a client for asynq alone, which the worker slows down after errors.
	Redis   redis.UniversalClient
	Webhook *webhook.Sender // nil for none
	Log     *slog.Logger
}

// Worker is a running pool with its loops.
type Worker struct {
	stop     context.CancelFunc
	running  sync.WaitGroup
	longWork *saleQueues
}

// Start starts a worker. It stops working by itself if the data turns out to be a later release's.
func Start(c Config) (*Worker, error) {
	c.Redis.AddHook(dequeueHook{pendingKey: c.Queue.PendingKey()})
	pool := newPool(c)
	recorder := &Recorder{Store: c.Store, Queue: c.Queue, Log: c.Log}
	recovery := &Recovery{
		Recorder:       recorder,
		ReceiptAge:     timing.OverdueReceipt,
		ReservationAge: timing.OrphanedReservation,
	}
	// A task of an earlier release may have the only copy of its orders. If the pool had taken it and this process
	// died, asynq would keep it from other workers for up to two minutes.
	timeoutCtx, cancel := context.WithTimeout(context.Background(), timing.Commit)
	defer cancel()
	if err := recovery.maintainQueue(timeoutCtx); err != nil {
		c.Log.Warn("the recovery loop will look for the tasks of earlier releases", "error", err)
	}
	if err := pool.Start(recorder); err != nil {
		return nil, fmt.Errorf("starting the worker pool: %w", err)
	}

	ctx, stop := context.WithCancel(c.Store.Outdated)
	// A draw may have two million places to write.
	w := &Worker{stop: stop, longWork: newSaleQueues(ctx, "a draw or a deletion", time.Hour, c.Log)}
	thisWorker := schedule.Worker{
		HasWebhook: c.Webhook != nil,
		Start: func(slug string, do func(context.Context) error) {
			w.longWork.start(SaleWork{Sale: slug, Run: do})
		},
	}
	sweepers := []Sweeper{
		(&GateSync{Store: c.Store}).Sweeper(),
		recovery.Sweeper(),
		(&Scheduler{Store: c.Store, Worker: thisWorker}).Sweeper(),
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

// poolSize is large, since handlers only wait for transactions that they share. More handlers do not make more
// transactions.
const poolSize = 512

func newPool(c Config) *asynq.Server {
	return asynq.NewServerFromRedisClient(c.Redis, asynq.Config{
		Queues:                   map[string]int{c.Queue.Name: 1},
		Concurrency:              poolSize,
		TaskCheckInterval:        20 * time.Millisecond,
		DelayedTaskCheckInterval: time.Second,
		RetryDelayFunc:           retryDelay,
		// A task that is left for a later worker uses up none of its retries.
		IsFailure:       func(err error) bool { return err != nil && !errors.Is(err, codec.ErrLaterVersion) },
		ShutdownTimeout: StopTime - 500*time.Millisecond,
		Logger:          asynqLogger{c.Log},
		LogLevel:        asynq.WarnLevel,
	})
}

// StopTime is how long [Worker.Stop] takes at most, if the stores answer.
const StopTime = 3500 * time.Millisecond

// Stop finishes the tasks in hand, or gives them back to the queue.
func (w *Worker) Stop() {
	w.stop()
	w.running.Wait()
	w.longWork.running.Wait()
}
