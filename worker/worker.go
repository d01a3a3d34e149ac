// Package worker records the orders that tasks carry, and runs the background loops. Any number of workers may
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
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start starts a worker. It stops working by itself if the data turns out to be a later release's.
func Start(c Config) (*Worker, error) {
	tidier := &Tidier{Store: c.Store}
	sweeper := &Sweeper{Store: c.Store, Queue: c.Queue, Age: timing.Sweep}
	recorder := &Recorder{Store: c.Store, Tidier: tidier, Sweeper: sweeper, Log: c.Log}
	drainer := &Drainer{Queue: c.Queue, Recorder: recorder}
	c.Redis.AddHook(brake{pending: c.Queue.PendingKey(), full: &drainer.full})
	pool := newPool(c)
	if err := pool.Start(recorder); err != nil {
		return nil, fmt.Errorf("starting the worker pool: %w", err)
	}

	loops := []Loop{
		(&Follower{Store: c.Store}).Loop(),
		tidier.Loop(),
		sweeper.Loop(),
		drainer.Loop(),
		(&ReceiptSweeper{Store: c.Store, Queue: c.Queue}).Loop(),
		(&Expirer{Store: c.Store}).Loop(),
		(&Server{Store: c.Store}).Loop(),
		(&Drawer{Store: c.Store, Calm: timing.Settle}).Loop(),
		(&Closer{Store: c.Store, Delay: timing.CloseDelay}).Loop(),
		(&Purger{Store: c.Store}).Loop(),
	}
	if c.Webhook != nil {
		loops = append(loops, (&Deliverer{Store: c.Store, Webhook: c.Webhook}).Loop())
	}
	ctx, stop := context.WithCancel(c.Store.Outdated())
	w := &Worker{stop: stop}
	for _, loop := range loops {
		w.running.Go(func() { loop.run(ctx, c.Log) })
	}
	w.running.Go(func() {
		<-ctx.Done()
		pool.Shutdown()
	})
	return w, nil
}

// poolSize is large, since handlers only wait for a transaction that they share: more of them make the
// transactions larger and not more numerous.
const poolSize = 128

func newPool(c Config) *asynq.Server {
	return asynq.NewServerFromRedisClient(c.Redis, asynq.Config{
		Queues:                   map[string]int{c.Queue.Name: 1},
		Concurrency:              poolSize,
		TaskCheckInterval:        20 * time.Millisecond,
		DelayedTaskCheckInterval: time.Second,
		RetryDelayFunc:           func(int, error, *asynq.Task) time.Duration { return time.Second },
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
}
