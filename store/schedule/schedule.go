// Package schedule does the work that falls due for a sale. It expires unpaid orders, serves the waiting list, makes the
// draw, and closes the sale.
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
	// workLease is for how long one worker has a sale's due work. It outlasts a turn at each of the jobs.
	workLease = 4 * timing.TimeSlice
	// retryDelay is after how long a sale is due again, if its work could not be finished yet.
	retryDelay = 200 * time.Millisecond
	// errorRetryDelay is the same after an error.
	errorRetryDelay = time.Second
)

// Scheduler does the due work of sales in one worker process.
type Scheduler struct {
	ledger   *ledger.Ledger
	gate     *gate.Gate
	log      *slog.Logger
	commands *command.Runner
	gates    *gatesync.Syncer
	office   *backoffice.Office

	probe writeProbe
}

// New returns the Scheduler of an installation.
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

// Worker is a worker, as the work that falls due needs to know it.
type Worker struct {
	HasWebhook bool
	// Start runs work that may take minutes, beside the sale's other work and once at a time for each sale.
	Start func(slug string, work func(context.Context) error)
}

// RunDueWork does a sale's due work, unless another worker has the sale. Work that cannot go on yet stays due, and the
// sale is taken again after a pause.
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

// runTimeSlice spends up to a turn on each job that is due, and reports whether one of them has more to do at once.
func (s *Scheduler) runTimeSlice(ctx context.Context, slug string, worker Worker) (more bool, err error) {
	current, err := s.ledger.ScheduledSale(ctx, slug)
	if errors.Is(err, sale.ErrSaleNotFound) { // it has been deleted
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
	// An order that cannot expire must not keep the waiting list from being served, so its error is kept for later.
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

// runDueJobs does the jobs that are due by Redis's clock.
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

// CloseIfOver closes a sale that ended at least delay ago, if it has nothing queued, waiting or unpaid.
func (s *Scheduler) CloseIfOver(ctx context.Context, slug string, delay time.Duration) error {
	if err := s.commands.RecordQueued(ctx, slug, 0); err != nil {
		return err
	}
	// One script reads all of this, so no reservation can slip in between.
	view, err := s.gate.View(ctx, slug)
	if err != nil || view.Phase != gate.Ready || view.Queued > 0 || view.Now.Before(view.EndsAt.Add(delay)) {
		return err
	}
	// A receipt that is stuck may have orders that are not recorded.
	if left, err := s.ledger.HasReceipts(ctx, slug); left || err != nil {
		return err
	}
	_, err = s.commands.Do(ctx, slug, sale.Close{At: view.Position})
	return err
}
