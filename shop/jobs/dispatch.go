package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
	"golang.org/x/sync/errgroup"

	"doorbuster/internal/periodic"
	"doorbuster/shop/storage"
	"doorbuster/tasks"
)

const (
	batchSize = 200
	// recheckInterval is the shortest time between two checks that a waiting job still has its task.
	recheckInterval = 3 * time.Second
	// maxRetries is enough for about a year of failures.
	maxRetries = 100_000
)

// Wake makes the runner look for new jobs now. Call it after storing a job that someone is waiting for.
func (r *Runner) Wake() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// PeriodicJobs returns the loops that give tasks to new jobs, and that replace lost tasks.
func (r *Runner) PeriodicJobs() []periodic.Job {
	dispatchNew := func(ctx context.Context) error { return r.dispatchAll(ctx, storage.NewJob) }
	return []periodic.Job{
		{Interval: 250 * time.Millisecond, Wake: r.wake, Run: dispatchNew, Warning: "cannot enqueue the shop's jobs"},
		{Interval: time.Second, Run: r.replaceLostTasks, Warning: "cannot check the tasks of the shop's jobs"},
	}
}

// replaceLostTasks repairs two failures: a process that died during a job, and a Redis that lost its data.
func (r *Runner) replaceLostTasks(ctx context.Context) error {
	for _, queue := range storage.Queues() {
		if err := tasks.Register(ctx, r.Redis, r.queueName(queue)); err != nil {
			return err
		}
	}
	return errors.Join(r.Tables.RestartAbandonedJobs(ctx), r.dispatchAll(ctx, storage.QueuedJob))
}

// dispatchAll makes sure that the due jobs in one state have tasks. The queues take turns, so a sign-in code does not
// wait for thousands of other mails. The function returns when a whole turn has found no missing task.
func (r *Runner) dispatchAll(ctx context.Context, state storage.JobState) error {
	for more := true; more; {
		queues, err := r.Tables.DueQueues(ctx, state)
		if err != nil {
			return err
		}
		more = false
		for _, queue := range queues {
			added, err := r.dispatch(ctx, queue, state)
			if err != nil {
				return err
			}
			more = more || added
		}
	}
	return nil
}

// dispatch handles one batch of jobs, and reports whether any of the jobs needed a task.
func (r *Runner) dispatch(ctx context.Context, queue string, state storage.JobState) (added bool, err error) {
	due, err := r.Tables.DueJobs(ctx, queue, state, batchSize)
	if len(due) == 0 {
		return false, err
	}
	var needed atomic.Bool
	var enqueuing errgroup.Group
	enqueuing.SetLimit(8) // several calls at once can share one disk write in Redis
	for _, job := range due {
		enqueuing.Go(func() error {
			// The task's ID is the same in every process, so a round of a job never has two tasks at once.
			t := asynq.NewTask(tasks.ShopPrefix+job.Kind, []byte(encode(task{Job: job.ID, Round: job.Round})))
			id := sha256.Sum256(t.Payload())
			_, err := r.client.EnqueueContext(ctx, t, asynq.TaskID(hex.EncodeToString(id[:12])),
				asynq.Queue(r.queueName(queue)), asynq.Timeout(Timeout), asynq.MaxRetry(maxRetries))
			if errors.Is(err, asynq.ErrTaskIDConflict) {
				return nil
			}
			needed.Store(true)
			return err
		})
	}
	if err := enqueuing.Wait(); err != nil {
		return false, fmt.Errorf("enqueueing a job: %w", err)
	}
	return needed.Load(), r.Tables.MarkQueued(ctx, due, recheckInterval)
}
