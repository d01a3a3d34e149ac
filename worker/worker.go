// Package worker records the orders that tasks carry, and runs the background
// loops. Any number of workers may run at once, and none leads. The loops read
// their work from the stores, so nothing depends on a task surviving.
package worker

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"doorbuster/store"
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
	log     *slog.Logger
	server  *asynq.Server
	stop    context.CancelFunc
	looping sync.WaitGroup
}

// Start starts a worker.
func Start(c Config) (*Worker, error) {
	ctx, stop := context.WithCancel(context.Background())
	follower := &Follower{Store: c.Store}
	c.Redis.AddHook(brake{&follower.noSales})
	w := &Worker{log: c.Log, stop: stop, server: asynq.NewServerFromRedisClient(c.Redis, asynq.Config{
		Queues: map[string]int{c.Queue.Name: 1},
		// Handlers only wait for a transaction that they share, so more of them
		// make the transactions larger and not more numerous.
		Concurrency:              128,
		TaskCheckInterval:        20 * time.Millisecond,
		DelayedTaskCheckInterval: time.Second,
		RetryDelayFunc:           func(int, error, *asynq.Task) time.Duration { return time.Second },
		ShutdownTimeout:          3 * time.Second,
		Logger:                   queueLog{c.Log},
		LogLevel:                 asynq.WarnLevel,
	})}
	if err := w.server.Start(&Recorder{Store: c.Store, Log: c.Log}); err != nil {
		stop()
		return nil, fmt.Errorf("starting the worker pool: %w", err)
	}
	w.every(ctx, 500*time.Millisecond, "follow", follower.RunOnce)
	w.every(ctx, time.Second, "sweep", (&Sweeper{Store: c.Store, Queue: c.Queue, Age: SweepAge}).RunOnce)
	w.every(ctx, 500*time.Millisecond, "expire", (&Expirer{Store: c.Store}).RunOnce)
	w.every(ctx, time.Second, "close", (&Closer{Store: c.Store, Delay: CloseDelay}).RunOnce)
	if c.Webhook != nil {
		w.every(ctx, 500*time.Millisecond, "deliver", (&Deliverer{Store: c.Store, Webhook: c.Webhook}).RunOnce)
	}
	return w, nil
}

// Stop finishes the tasks in hand, or gives them back to the queue.
func (w *Worker) Stop() {
	w.stop()
	w.server.Shutdown()
	w.looping.Wait()
}

func (w *Worker) every(ctx context.Context, interval time.Duration, name string, runOnce func(context.Context) error) {
	w.looping.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			if err := runOnce(ctx); err != nil && ctx.Err() == nil {
				w.log.Warn("the "+name+" loop failed and will run again", "error", err)
			}
			select {
			case <-ticker.C:
			case <-ctx.Done():
				return
			}
		}
	})
}

// forEach does the work for each sale, a few at a time. One sale's error does
// not keep the others from their turn.
func forEach[T any](sales []T, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, s := range sales {
		group.Go(func() error { return work(s) })
	}
	return group.Wait()
}
