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
	longJobs *saleQueues
}

// Start starts a worker. It stops working by itself if the data turns out to be a later release's.
func Start(c Config) (*Worker, error) {
	c.Redis.AddHook(dequeueHook{pending: c.Queue.PendingKey()})
	pool := newPool(c)
	recorder := &Recorder{Store: c.Store, Queue: c.Queue, Log: c.Log}
	recovery := &Recovery{Recorder: recorder, ReceiptAge: timing.OverdueReceipt, ReservationAge: timing.OrphanedReservation}
	// A task of an earlier release may have the only copy of its orders. If the pool had taken it and this process
	// died, asynq would keep it from other workers for up to two minutes.
	briefly, cancel := context.WithTimeout(context.Background(), timing.Commit)
	defer cancel()
	if err := recovery.maintainQueue(briefly); err != nil {
		c.Log.Warn("the recovery loop will look for the tasks of earlier releases", "error", err)
	}
	if err := pool.Start(recorder); err != nil {
		return nil, fmt.Errorf("starting the worker pool: %w", err)
	}

	ctx, stop := context.WithCancel(c.Store.Outdated)
	// A draw may have two million places to write.
	w := &Worker{stop: stop, longJobs: newSaleQueues(ctx, "a draw or a deletion", time.Hour, c.Log)}
	attendant := schedule.Worker{
		HasWebhook: c.Webhook != nil,
		Start: func(slug string, work func(context.Context) error) {
			w.longJobs.start(Job{Sale: slug, Run: work})
		},
	}
	loops := []Loop{
		(&GateSync{Store: c.Store}).Loop(),
		recovery.Loop(),
		(&Scheduler{Store: c.Store, Worker: attendant}).Loop(),
	}
	if c.Webhook != nil {
		loops = append(loops, (&Deliverer{Store: c.Store, Webhook: c.Webhook}).Loop())
	}
	for _, loop := range loops {
		w.running.Go(func() { loop.run(ctx, c.Log) })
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
		Logger:          queueLog{c.Log},
		LogLevel:        asynq.WarnLevel,
	})
}

// StopTime is how long [Worker.Stop] takes at most, if the stores answer.
const StopTime = 3500 * time.Millisecond

// Stop finishes the tasks in hand, or gives them back to the queue.
func (w *Worker) Stop() {
	w.stop()
	w.running.Wait()
	w.longJobs.running.Wait()
}
