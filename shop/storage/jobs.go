package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"
)

// These are the shop's queues.
const (
	CodeMails   = "mail-codes"
	WinnerMails = "mail-winners"
	OtherMails  = "mail-other"
	Checkouts   = "checkouts"
	Refunds     = "refunds"
	Background  = "background"
)

// Queues returns the names of all queues.
func Queues() []string {
	return []string{CodeMails, WinnerMails, OtherMails, Checkouts, Refunds, Background}
}

// JobState says how far a job has come.
type JobState string

const (
	NewJob    JobState = "new"    // the job has no asynq task yet
	QueuedJob JobState = "queued" // the job has an asynq task, unless Redis has lost the task
	DoneJob   JobState = "done"
	FailedJob JobState = "failed" // the shop has given up
)

// finishedLifetime is how long a finished job is remembered, so that the same job is not added again. It must be longer
// than the time after which the shop gives up a mail.
const finishedLifetime = 48 * time.Hour

// Job is one piece of work that the shop must do, such as sending a mail. A job contains no personal data.
type Job struct {
	ID      string
	Kind    string // selects the function that does the work
	Queue   string
	Payload string // JSON
	State   JobState
	// Round gets a new random value whenever the job must run again. A task from an earlier round does nothing.
	Round string
	// Since is the time from which the job is ready to run.
	Since Millis `db:"since_ms"`
	// Due is the time at which a new job gets its task, or at which the task of a queued job is checked again. In a
	// finished job, it is the time at which the job finished.
	Due Millis `db:"due_ms"`
	// Lease is the time until which one process may run the job. It is 0 while the job is not running.
	Lease   Millis `db:"lease_ms"`
	Problem string // why the last attempt failed
}

// Waits reports whether the job has not finished yet.
func (j Job) Waits() bool { return j.State == NewJob || j.State == QueuedJob }

func newRound() string { return rand.Text()[:10] }

// AddJobs stores jobs. It skips each job whose ID is already known, even if that job has finished.
func (t Tables) AddJobs(ctx context.Context, jobs ...Job) error {
	return t.insertJobs(ctx, jobs, `id = id`, nil)
}

// RestartJobs is like AddJobs, but a job that is already known runs again now. If the job is running at the moment, it
// runs once more afterwards.
func (t Tables) RestartJobs(ctx context.Context, jobs ...Job) error {
	const restart = `since_ms = CASE WHEN state = 'queued' THEN since_ms ELSE ? END,
		state = 'new', due_ms = ?, round = ?`
	return t.insertJobs(ctx, jobs, restart, arguments{FromNow(0), FromNow(0), newRound()})
}

func (t Tables) insertJobs(ctx context.Context, jobs []Job, update string, updateArgs arguments) error {
	if len(jobs) == 0 {
		return nil
	}
	slices.SortFunc(jobs, func(a, b Job) int { return strings.Compare(a.ID, b.ID) }) // this avoids deadlocks
	var args arguments
	for _, j := range jobs {
		due := cmp.Or(j.Since, FromNow(0))
		args = append(args, j.ID, j.Kind, j.Queue, j.Payload, newRound(), due, due)
	}
	rows := strings.Repeat(`, (?, ?, ?, ?, 'new', ?, ?, ?)`, len(jobs))[1:]
	const insert = `INSERT INTO shop_jobs (id, kind, queue, payload, state, round, since_ms, due_ms) VALUES`
	return t.run(ctx, "storing jobs", insert+rows+t.onDuplicate+update, append(args, updateArgs...))
}

// Job returns a job, or the zero Job if the ID is unknown.
func (t Tables) Job(ctx context.Context, id string) (Job, error) {
	return first[Job](ctx, t, "reading a job", `SELECT * FROM shop_jobs WHERE id = ?`, arguments{id})
}

// DueJobs returns the jobs of one queue and one state that are due, oldest first.
func (t Tables) DueJobs(ctx context.Context, queue string, state JobState, limit int) ([]Job, error) {
	const query = `SELECT * FROM shop_jobs WHERE state = ? AND queue = ? AND due_ms <= ? ORDER BY due_ms LIMIT ?`
	return list[Job](ctx, t, "listing due jobs", query, arguments{state, queue, FromNow(0), limit})
}

// DueQueues returns the queues that have a due job in the given state.
func (t Tables) DueQueues(ctx context.Context, state JobState) ([]string, error) {
	const query = `SELECT queue FROM shop_jobs WHERE state = ? GROUP BY queue HAVING MIN(due_ms) <= ?`
	return list[string](ctx, t, "looking for due jobs", query, arguments{state, FromNow(0)})
}

// MarkQueued notes that the jobs have tasks. It skips a job that has changed since it was read.
func (t Tables) MarkQueued(ctx context.Context, jobs []Job, checkAgain time.Duration) error {
	var ids, rounds []string
	for _, j := range jobs {
		ids, rounds = append(ids, j.ID), append(rounds, j.Round)
	}
	const update = `UPDATE shop_jobs /*! FORCE INDEX (PRIMARY) */ SET state = 'queued', due_ms = ?
		WHERE id IN (?) AND round IN (?) AND state IN ('new', 'queued')`
	return t.run(ctx, "marking jobs as queued", update, arguments{FromNow(checkAgain), ids, rounds})
}

// RestartAbandonedJobs starts a new round for each job whose lease has run out, because its process has probably died.
func (t Tables) RestartAbandonedJobs(ctx context.Context) error {
	now := FromNow(0)
	const query = `SELECT id FROM shop_jobs WHERE lease_ms BETWEEN 1 AND ? LIMIT 1000`
	ids, err := list[string](ctx, t, "finding abandoned jobs", query, arguments{now})
	if len(ids) == 0 {
		return err
	}
	const update = `UPDATE shop_jobs /*! FORCE INDEX (PRIMARY) */
		SET state = 'new', due_ms = since_ms, round = ?, lease_ms = 0 WHERE id IN (?) AND lease_ms BETWEEN 1 AND ?`
	return t.run(ctx, "restarting abandoned jobs", update, arguments{newRound(), ids, now})
}

// ClaimJob takes the lease on a job that was just read. It returns false if another process was faster.
func (t Tables) ClaimJob(ctx context.Context, j *Job, lease time.Duration) (bool, error) {
	j.Lease = FromNow(lease)
	const update = `UPDATE shop_jobs /*! FORCE INDEX (PRIMARY) */ SET lease_ms = ?
		WHERE id = ? AND round = ? AND state <> 'done' AND lease_ms = 0`
	return t.exec(ctx, "claiming a job", update, arguments{j.Lease, j.ID, j.Round})
}

// ReleaseJob ends the lease on a job, and stores the job's new State, Since, Payload and Problem. If the job was
// restarted in the meantime, only the lease ends. A job with the state [NewJob] starts a new round.
func (t Tables) ReleaseJob(ctx context.Context, j Job) error {
	round, due := j.Round, FromNow(0)
	if j.State == NewJob {
		round, due = newRound(), j.Since
	}
	problem := strings.ToValidUTF8(j.Problem[:min(len(j.Problem), 1000)], "")
	const update = `UPDATE shop_jobs /*! FORCE INDEX (PRIMARY) */
		SET state = ?, round = ?, since_ms = ?, due_ms = ?, payload = ?, problem = ?, lease_ms = 0
		WHERE id = ? AND round = ?`
	args := arguments{j.State, round, j.Since, due, j.Payload, problem, j.ID, j.Round}
	if stored, err := t.exec(ctx, "storing a job's result", update, args); stored || err != nil {
		return err
	}
	const release = `UPDATE shop_jobs /*! FORCE INDEX (PRIMARY) */ SET lease_ms = 0 WHERE id = ? AND lease_ms = ?`
	return t.run(ctx, "releasing a job", release, arguments{j.ID, j.Lease})
}

// CountWaiting returns the number of unfinished jobs in a queue.
func (t Tables) CountWaiting(ctx context.Context, queue string) (int, error) {
	const query = `SELECT COUNT(*) FROM shop_jobs WHERE state IN ('new', 'queued') AND queue = ?`
	return first[int](ctx, t, "counting jobs", query, arguments{queue})
}

// Backlog summarises the jobs of one queue that need attention.
type Backlog struct {
	Waiting int64  // the unfinished jobs that are ready to run
	Oldest  Millis // since when the oldest of those jobs is ready
	Failed  int64  // the jobs that the shop has given up in the last 24 hours
	Problem string // the error of one of the waiting or failed jobs
}

// Backlogs returns the backlog of each queue that has one.
func (t Tables) Backlogs(ctx context.Context) (map[string]Backlog, error) {
	type row struct {
		Queue string
		Backlog
	}
	const query = `SELECT queue, SUM(state <> 'failed') AS waiting, SUM(state = 'failed') AS failed,
			COALESCE(MIN(CASE WHEN state <> 'failed' THEN since_ms END), 0) AS oldest, MAX(problem) AS problem
		FROM shop_jobs WHERE state IN ('new', 'queued') AND since_ms <= ? OR state = 'failed' AND due_ms > ?
		GROUP BY queue`
	rows, err := list[row](ctx, t, "counting the shop's jobs", query, arguments{FromNow(0), FromNow(-24 * time.Hour)})
	backlogs := map[string]Backlog{}
	for _, r := range rows {
		backlogs[r.Queue] = r.Backlog
	}
	return backlogs, err
}
