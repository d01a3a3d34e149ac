package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
	"golang.org/x/sync/errgroup"

	"doorbuster/tasks"
)

// Drainer empties the queue of a Redis that is out of memory. asynq cannot take a task from such a one, since
// that is a write, so the backlog would keep it full for good. Reading and deleting still work.
type Drainer struct {
	Queue    *tasks.Queue
	Recorder *Recorder

	full atomic.Bool // asynq has been refused since the last pass
}

// Loop returns the drainer's loop.
func (d *Drainer) Loop() Loop {
	return Loop{Name: "drain", Interval: 500 * time.Millisecond, Timeout: time.Minute, Find: d.find}
}

func (d *Drainer) find(ctx context.Context) ([]Job, error) {
	if !d.full.Swap(false) || askQueue(ctx, d.Queue) != queueRunning {
		return nil, nil
	}
	return []Job{{Run: d.drain}}, nil
}

func (d *Drainer) drain(ctx context.Context) error {
	waiting, err := d.Queue.Oldest(poolSize)
	if err != nil {
		return err
	}
	var handlers errgroup.Group
	for _, task := range waiting {
		handlers.Go(func() error {
			err := d.Recorder.ProcessTask(ctx, asynq.NewTask(task.Type, task.Payload))
			if err != nil && !errors.Is(err, asynq.SkipRetry) {
				return err
			}
			return d.Queue.Delete(task.ID)
		})
	}
	return handlers.Wait()
}
