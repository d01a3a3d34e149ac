package sale

import "time"

// Workers do not search the sales for work. Each sale's row has the times at which the sale next needs a worker,
// and every transaction computes those times again.

const (
	// DrawLead is how long before a draw a worker starts to watch whether the database takes writes.
	DrawLead = 6 * time.Second
	// CloseDelay is how long after its end a sale may close. The receipt of a reservation from the last moment has
	// arrived by then.
	CloseDelay = 5 * time.Second
	// RehearsalLifetime is how long after its end a rehearsal is removed, if its own command has not removed it.
	RehearsalLifetime = time.Minute
)

// dueImmediately returns a due time that has always passed.
func dueImmediately() time.Time { return time.UnixMilli(1).UTC() }

// ExpiryDue returns when an unpaid order may next expire, by the database's clock. The zero time means never.
func (s Sale) ExpiryDue() time.Time {
	if s.Totals.Unpaid == 0 || s.Restored {
		return time.Time{}
	}
	return s.FirstDeadline.Add(seconds(s.PaymentGrace))
}

// Job is work that falls due by the gate's clock.
type Job int

// The jobs.
const (
	ServeJob           Job = iota // serve the waiting orders that fit
	FailWaitingJob                // fail the orders that still wait after the sale's end
	DrawJob                       // make the draw, and give out its places
	CloseJob                      // close the sale
	RemoveRehearsalJob            // delete a rehearsal that was left behind
	jobCount
)

// JobDue returns when the job falls due, by the gate's clock. The zero time means never.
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

// earlier returns the earlier of two times, of which the zero time is the latest.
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

// ScheduleExpiry moves the sale's first deadline forward, after a worker has expired the overdue orders.
type ScheduleExpiry struct {
	// Checked is the deadline up to which the worker has looked at the unpaid orders.
	Checked time.Time
	// Retry is after how long the worker should look again, if any of those orders is still unpaid.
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

// Reschedule makes the ledger compute the sale's due times again, and has a worker look at the waiting list.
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
