package worker

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/internal/periodic"
)

// Job is a loop's work on one sale.
type Job struct {
	Sale string
	Run  func(context.Context) error
}

// Loop is work that is looked for again and again. It never waits for a job, so one sale's locked row, refused
// rows or hanging webhook delay no other's.
type Loop struct {
	Name     string
	Interval time.Duration
	Timeout  time.Duration // of looking, and of each job; what is left undone, a later pass finds
	Find     func(context.Context) ([]Job, error)
}

// RunOnce makes one pass, and does wait for its jobs.
func (l Loop) RunOnce(ctx context.Context) error {
	jobs, err := l.Find(ctx)
	for _, job := range jobs {
		err = errors.Join(err, job.Run(ctx))
	}
	return err
}

func (l Loop) run(ctx context.Context, log *slog.Logger) {
	sales := newSaleQueues(ctx, "the "+l.Name+" job", l.Timeout, log)
	defer sales.running.Wait()
	search := sales.jobFor(func(ctx context.Context) error {
		jobs, err := l.Find(ctx)
		for _, job := range jobs {
			sales.start(job)
		}
		return err
	})
	search.Interval = l.Interval
	search.RunOnce(ctx, log)
	search.Repeat(ctx, log)
}

// saleQueues runs one job at a time for each sale. Of those that come meanwhile, the latest runs next.
type saleQueues struct {
	ctx     context.Context
	name    string
	timeout time.Duration
	log     *slog.Logger

	slots   batch.Slots
	running sync.WaitGroup

	mu   sync.Mutex
	next map[string]*Job // a sale is present while its lane runs
}

func newSaleQueues(ctx context.Context, name string, timeout time.Duration, log *slog.Logger) *saleQueues {
	slots := make(batch.Slots, 4)
	return &saleQueues{ctx: ctx, name: name, timeout: timeout, log: log, slots: slots, next: map[string]*Job{}}
}

// jobFor gives work the timeout and the warning that all work in these queues has.
func (l *saleQueues) jobFor(work func(context.Context) error) periodic.Job {
	run := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, l.timeout)
		defer cancel()
		return work(ctx)
	}
	return periodic.Job{Run: run, Warning: l.name + " failed and will run again"}
}

func (l *saleQueues) start(job Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, active := l.next[job.Sale]
	l.next[job.Sale] = &job
	if !active {
		l.running.Go(func() { l.serve(job.Sale) })
	}
}

func (l *saleQueues) serve(slug string) {
	for job := l.take(slug); job != nil; job = l.take(slug) {
		giveBack := l.slots.Take()
		l.jobFor(job.Run).RunOnce(l.ctx, l.log)
		giveBack()
	}
}

// take returns the sale's next job, or ends its lane.
func (l *saleQueues) take(slug string) *Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	job := l.next[slug]
	l.next[slug] = nil
	if job == nil {
		delete(l.next, slug)
	}
	return job
}

// jobsFor returns the same work for each of the sales.
func jobsFor(slugs []string, work func(ctx context.Context, slug string) error) []Job {
	jobs := make([]Job, len(slugs))
	for i, slug := range slugs {
		jobs[i] = Job{Sale: slug, Run: func(ctx context.Context) error { return work(ctx, slug) }}
	}
	return jobs
}
