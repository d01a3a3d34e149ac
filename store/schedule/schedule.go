// Package schedule does the scheduled work of each sale. It expires unpaid orders, gives units to waiting orders, runs
// the draw, and closes the sale.
package schedule

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/backoffice"
	"doorbuster/store/command"
	"doorbuster/store/gate"
	"doorbuster/store/gatesync"
	"doorbuster/store/internal/parts"
	"doorbuster/store/ledger"
)

const (
	// workLease is the duration of the lease that a worker takes before it runs a sale's scheduled jobs. The lease is
	// long enough for each job to run for [timing.TimeSlice].
	workLease = 4 * timing.TimeSlice
	// retryDelay is the delay before a retry, when a sale's work cannot be finished yet.
	retryDelay = 200 * time.Millisecond
	// errorRetryDelay is the delay before a retry, when a sale's work has failed with an error.
	errorRetryDelay = time.Second
)

// Scheduler runs the scheduled work of sales in one worker process.
type Scheduler struct {
	ledger   *ledger.Ledger
	gate     *gate.Gate
	log      *slog.Logger
	commands *command.Runner
	gates    *gatesync.Syncer
	office   *backoffice.Office

	probe writeProbe
}

func New(p parts.Parts, commands *command.Runner, gates *gatesync.Syncer, office *backoffice.Office) *Scheduler {
	return &Scheduler{
		ledger:   p.Ledger,
		gate:     p.Gate,
		log:      p.Log,
		commands: commands,
		gates:    gates,
		office:   office,
	}
}

// Worker describes the worker process that calls [Scheduler.RunDueWork].
type Worker struct {
	HasWebhook bool // true if the worker has a webhook that carries the event "order.unpaid"
	// Start runs a function in the background, so that the function does not delay the sale's other jobs. Use Start for
	// a job that may take minutes. For each sale, only one such function runs at a time.
	Start func(slug string, work func(context.Context) error)
}

// RunDueWork takes a lease on a sale, and does the sale's due work. It does nothing if another worker has the lease. If
// some work cannot be finished yet, a worker retries that work after a delay.
func (s *Scheduler) RunDueWork(ctx context.Context, due ledger.DueSale, worker Worker) error {
	for {
		taken, err := s.ledger.TakeLease(ctx, due, workLease)
		if !taken {
			return err
		}
		more, err := s.runTimeSlice(ctx, due.Slug, worker)
		pause := retryDelay
		switch {
		case err != nil:
			pause = errorRetryDelay
		case more:
			pause = 0
		}
		if err := errors.Join(err, s.ledger.EndLease(ctx, due, pause)); err != nil || !more {
			return err
		}
	}
}

// runTimeSlice runs each of the sale's due jobs for up to one [timing.TimeSlice]. It reports whether a job has more
// work that can start immediately.
func (s *Scheduler) runTimeSlice(ctx context.Context, slug string, worker Worker) (more bool, err error) {
	current, err := s.ledger.ScheduledSale(ctx, slug)
	if errors.Is(err, sale.ErrSaleNotFound) {
		// The sale was deleted, but some of its rows are still in MySQL.
		worker.Start("", s.ledger.Purge)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if current.Stale {
		if _, err := s.commands.Do(ctx, slug, sale.Reschedule{}); err != nil {
			return false, err
		}
	}
	// If s.expire fails, the sale's other jobs must still run, such as giving units to waiting orders. So the error is
	// saved here and returned at the end.
	var expiryErr error
	if due := current.ExpiryDue(); !due.IsZero() && !due.After(current.Now) && !current.ExpiryIsSuspended() {
		more, expiryErr = s.expire(ctx, current, worker.HasWebhook)
		if current, err = s.ledger.ScheduledSale(ctx, slug); err != nil {
			return false, errors.Join(expiryErr, err)
		}
	}
	moreJobs, err := s.runDueJobs(ctx, current.Sale, worker)
	return more || moreJobs, errors.Join(expiryErr, err)
}

// runDueJobs runs the sale's due jobs, except the job that expires unpaid orders. Redis's clock decides whether the
// jobs here are due. The expiry job is separate because it uses MySQL's clock.
func (s *Scheduler) runDueJobs(ctx context.Context, current sale.Sale, worker Worker) (more bool, err error) {
	slug, now := current.Slug, s.gate.Now()
	isDue := func(job sale.Job) bool { return !current.JobDue(job).IsZero() && !current.JobDue(job).After(now) }
	if isDue(sale.DrawJob) {
		worker.Start(slug, func(ctx context.Context) error { return s.Draw(ctx, slug) })
	}
	switch {
	case isDue(sale.RemoveRehearsalJob):
		worker.Start(slug, func(ctx context.Context) error { return s.office.Delete(ctx, slug, false) })
	case isDue(sale.FailWaitingJob):
		return s.failWaiting(ctx, slug)
	case isDue(sale.ServeJob):
		return s.serve(ctx, current)
	case isDue(sale.CloseJob):
		return false, s.CloseIfOver(ctx, slug, sale.CloseDelay)
	}
	return false, nil
}

// CloseIfOver closes a sale that ended at least the given delay ago. It does not close the sale if any order is
// still queued, on the waiting list, or unpaid.
func (s *Scheduler) CloseIfOver(ctx context.Context, slug string, delay time.Duration) error {
	if err := s.commands.RecordQueued(ctx, slug, 0); err != nil {
		return err
	}
	// gate.View reads the time and the number of queued orders in one atomic Lua script. So the gate cannot accept an
	// order between the two reads.
	view, err := s.gate.View(ctx, slug)
	if err != nil || view.Phase != gate.Ready || view.Queued > 0 || view.Now.Before(view.EndsAt.Add(delay)) {
		return err
	}
	// If the sale still has a receipt, some accepted orders may not be recorded yet. So the sale must not close.
	if left, err := s.ledger.HasReceipts(ctx, slug); left || err != nil {
		return err
	}
	_, err = s.commands.Do(ctx, slug, sale.Close{At: view.Position})
	return err
}
