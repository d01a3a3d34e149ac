package sale

import "time"

// Workers do not scan all sales for work. Each sale's row stores the times at which the sale next needs a worker, and
// every transaction recomputes those times.

const (
	// DrawLead is how long before DrawAt a worker starts to prepare for a draw. During this period, the worker checks
	// that the database accepts writes.
	DrawLead = 6 * time.Second
	// CloseDelay is the minimum time between a sale's end and its closing. During this delay, the doors can finish
	// writing the receipts for the last accepted orders to MySQL.
	CloseDelay = 5 * time.Second
	// RehearsalLifetime is how long a load-test sale is kept after the sale ends. The command `doorbuster rehearse`
	// normally deletes its own sale. If the sale still exists after RehearsalLifetime, a worker deletes the sale.
	RehearsalLifetime = time.Minute
)

// dueImmediately returns a due time far in the past. The zero time cannot be used, because it means never.
func dueImmediately() time.Time { return time.UnixMilli(1).UTC() }

// ExpiryDue returns the next time at which an unpaid order might expire. The time refers to the database's clock. The
// zero time means never.
func (s Sale) ExpiryDue() time.Time {
	if s.Totals.Unpaid == 0 || s.Restored {
		return time.Time{}
	}
	return s.FirstDeadline.Add(seconds(s.PaymentGrace))
}

// Job is a kind of scheduled work on a sale. A job's due time refers to the clock of the gate's Redis server.
type Job int

const (
	ServeJob           Job = iota // give units to waiting orders, if enough units are free
	FailWaitingJob                // after the sale's end, give all waiting orders the status Failed
	DrawJob                       // make the draw and give each order its rank in the result
	CloseJob                      // close the sale
	RemoveRehearsalJob            // delete a test sale that `doorbuster rehearse` did not delete
	jobCount
)

// JobDue returns the time at which the job should run. The time refers to the clock of the gate's Redis server. The
// zero time means never.
func (s Sale) JobDue(job Job) time.Time {
	if s.Closed || s.Restored && job != RemoveRehearsalJob {
		return time.Time{}
	}
	waits := s.Totals.Waiting > 0 && !s.AwaitsSealing()
	switch {
	case job == ServeJob && waits && !s.Paused:
		return s.ServeAt
	case job == FailWaitingJob && waits:
		return s.EndsAt
	case job == CloseJob && !s.Rehearsal && s.MayClose():
		return s.EndsAt.Add(CloseDelay)
	case job == DrawJob && (s.AwaitsSealing() || s.AwaitsPlaces()):
		return s.DrawAt.Add(-DrawLead)
	case job == RemoveRehearsalJob && s.Rehearsal:
		return s.EndsAt.Add(RehearsalLifetime)
	}
	return time.Time{}
}

// FirstJobDue returns the earliest due time of all jobs.
func (s Sale) FirstJobDue() (first time.Time) {
	for job := range jobCount {
		first = earlier(first, s.JobDue(job))
	}
	return first
}

// earlier returns the earlier of two times. The zero time means never, so it counts as later than any other time.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// updateFirstDeadline keeps FirstDeadline at or before the deadline of every unpaid order.
func (w *WorkingSet) updateFirstDeadline(o Order) {
	switch {
	case w.Sale.Totals.Unpaid == 0:
		w.Sale.FirstDeadline = time.Time{}
	case o.Status == Unpaid:
		w.Sale.FirstDeadline = earlier(w.Sale.FirstDeadline, o.PayBy)
	}
}

// ScheduleExpiry sets the time of the sale's next check for overdue orders, by updating Sale.FirstDeadline. A worker
// sends this command after the worker has expired the overdue orders.
type ScheduleExpiry struct {
	// Checked is the latest pay_by that the worker has checked for expiry.
	Checked time.Time
	// The field "Retry" is the delay before the worker's next check. The delay applies only if an order is still unpaid
	// although its pay_by is at or before the time in the field "Checked".
	Retry time.Duration
}

func (ScheduleExpiry) needs(n *Needs) { n.FirstDeadline = true }

func (c ScheduleExpiry) decide(w *WorkingSet) Result {
	w.Sale.FirstDeadline = w.FirstDeadline
	if w.Sale.Totals.Unpaid > 0 && !w.FirstDeadline.After(c.Checked) {
		w.Sale.FirstDeadline = Instant(c.Checked.Add(c.Retry))
	}
	return Result{}
}

// Reschedule makes the ledger recompute the time at which a worker must next process the sale. It also makes a worker
// try to give units to the waiting orders.
type Reschedule struct{}

func (Reschedule) needs(*Needs) {}

func (Reschedule) decide(w *WorkingSet) Result {
	w.scheduleServing()
	return Result{}
}

func (w *WorkingSet) scheduleServing() {
	w.Sale.ServeAt = time.Time{}
	if w.Sale.Totals.Waiting > 0 {
		w.Sale.ServeAt = dueImmediately()
	}
}
