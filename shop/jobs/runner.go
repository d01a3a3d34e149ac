package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"doorbuster/shop/storage"
	"doorbuster/tasks"
)

const (
	// Timeout is how long one attempt of a job may take.
	Timeout = 20 * time.Second
	// The lease is longer than the timeout, which leaves time to store the job's result.
	lease = Timeout + 10*time.Second
	// StopTime is how long running jobs may continue after [Runner.Stop] has been called.
	StopTime = 3 * time.Second
)

// Config contains the dependencies of a [Runner].
type Config struct {
	Tables storage.Tables
	Redis  redis.UniversalClient
	// WorkerRedis is a second client, which only the asynq servers use.
	WorkerRedis  redis.UniversalClient
	Installation string
	Log          *slog.Logger
}

// Runner gives each due job a task, and runs the jobs.
type Runner struct {
	Config
	client   *asynq.Client
	handlers map[string]func(context.Context, *storage.Job) error
	servers  []*asynq.Server
	wake     chan struct{}
}

// NewRunner returns a runner that does nothing yet.
func NewRunner(c Config) *Runner {
	return &Runner{
		Config:   c,
		client:   asynq.NewClientFromRedisClient(c.Redis),
		handlers: map[string]func(context.Context, *storage.Job) error{},
		wake:     make(chan struct{}, 1),
	}
}

// queueName returns the name that one of the shop's queues has in asynq.
func (r *Runner) queueName(queue string) string { return "shop-" + queue + "-" + r.Installation }

// Serve starts to run the jobs of the given queues, with the given number of jobs at a time. Each queue has a weight,
// which is its share of the jobs while all the queues are busy.
func (r *Runner) Serve(concurrency int, weights map[string]int) error {
	queues := map[string]int{}
	for queue, weight := range weights {
		queues[r.queueName(queue)] = weight
	}
	server := tasks.NewServer(r.WorkerRedis, asynq.Config{
		Queues:                   queues,
		Concurrency:              concurrency,
		TaskCheckInterval:        200 * time.Millisecond,
		DelayedTaskCheckInterval: time.Second,
		RetryDelayFunc:           retryDelay,
		IsFailure:                func(err error) bool { return err != nil && !errors.Is(err, ErrBusy) },
		ShutdownTimeout:          StopTime,
	}, r.Log)
	r.servers = append(r.servers, server)
	return server.Start(r)
}

// retryDelay doubles the pause up to 30 s. After about an hour of failures, a job is tried only every 5 minutes.
func retryDelay(failures int, err error, _ *asynq.Task) time.Duration {
	switch {
	case errors.Is(err, ErrBusy):
		return time.Second
	case failures > 120:
		return 5 * time.Minute
	}
	return min(time.Second<<min(failures, 5), 30*time.Second)
}

// Stop waits for the running jobs, for [StopTime] at most.
func (r *Runner) Stop() {
	var stopping sync.WaitGroup
	for _, server := range r.servers {
		stopping.Go(server.Shutdown)
	}
	stopping.Wait()
}

// task is the payload of an asynq task.
type task struct {
	Job   string `json:"job"`
	Round string `json:"round"`
}

// ProcessTask runs the job that a task names.
func (r *Runner) ProcessTask(ctx context.Context, t *asynq.Task) error {
	var named task
	if err := json.Unmarshal(t.Payload(), &named); err != nil {
		return GiveUp(err)
	}
	job, err := r.Tables.Job(ctx, named.Job)
	if err != nil || job.Round != named.Round || job.State == storage.DoneJob {
		return err
	}
	handle := r.handlers[job.Kind]
	if handle == nil {
		return fmt.Errorf("this release does not know jobs of the kind %q", job.Kind)
	}
	if claimed, err := r.Tables.ClaimJob(ctx, &job, lease); !claimed {
		return cmp.Or(err, ErrBusy)
	}
	result := r.noteResult(&job, handle(ctx, &job))

	// If the result were lost, the job would run again. A buyer would then get the same mail twice.
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), job.Lease.Time())
	defer cancel()
	release := func() (struct{}, error) { return struct{}{}, r.Tables.ReleaseJob(ctx, job) }
	_, err = backoff.Retry(ctx, release, backoff.WithBackOff(backoff.NewConstantBackOff(500*time.Millisecond)))
	if job.State == storage.NewJob {
		r.Wake()
	}
	return cmp.Or(result, err)
}

// noteResult updates the job after an attempt, and returns the result for the job's task.
func (r *Runner) noteResult(job *storage.Job, err error) error {
	pause, runsAgain := errors.AsType[RunAgainIn](err)
	switch {
	case err == nil:
		job.State, job.Problem = storage.DoneJob, ""
	case runsAgain:
		job.State, job.Problem, job.Since = storage.NewJob, "", storage.FromNow(time.Duration(pause))
		return nil
	case errors.Is(err, ErrBusy):
		job.State = storage.QueuedJob
	case errors.Is(err, asynq.SkipRetry):
		job.State, job.Problem = storage.FailedJob, err.Error()
		r.Log.Error("the shop has given up a job of the kind "+job.Kind, "job", job.ID, "error", err)
	default:
		job.State, job.Problem = storage.QueuedJob, err.Error()
		r.Log.Warn("a job of the kind "+job.Kind+" failed and will run again", "job", job.ID, "error", err)
	}
	return err
}
