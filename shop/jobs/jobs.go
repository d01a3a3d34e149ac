// Package jobs runs the shop's background work. Each job is a row in MySQL, so losing Redis loses no job. An asynq task
// only tells a process to run a job. The task has the job's result, so asynq's web UI shows waiting and failing jobs.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hibiken/asynq"

	"doorbuster/shop/storage"
)

// Kind is one kind of job, whose payload has the type P.
type Kind[P any] struct{ Name string }

// Job returns a job of this kind that is ready to run now. Two jobs with the same kind and key are the same job.
func (k Kind[P]) Job(queue, key string, payload P) storage.Job {
	return storage.Job{ID: k.ID(key), Kind: k.Name, Queue: queue, Payload: encode(payload)}
}

// ID returns the ID of the job with the given key.
func (k Kind[P]) ID(key string) string { return k.Name + ":" + key }

// Payload returns the payload of a job of this kind.
func (k Kind[P]) Payload(job storage.Job) (payload P, err error) {
	err = json.Unmarshal([]byte(job.Payload), &payload)
	return payload, err
}

// Handle sets the function that runs the jobs of this kind. If the function returns an error, the job runs again after
// a pause, unless the error comes from [GiveUp]. Changes to the payload are stored. A job may run more than once.
func (k Kind[P]) Handle(r *Runner, run func(context.Context, *P) error) {
	r.handlers[k.Name] = func(ctx context.Context, job *storage.Job) error {
		payload, err := k.Payload(*job)
		if err != nil {
			return fmt.Errorf("reading the job's payload: %w", err)
		}
		err = run(ctx, &payload)
		job.Payload = encode(payload)
		return err
	}
}

func encode[P any](payload P) string {
	text, _ := json.Marshal(payload) // a payload contains only numbers, times and valid text, so this cannot fail
	return string(text)
}

// GiveUp marks an error as final. The job then counts as failed, and does not run again by itself.
func GiveUp(err error) error { return finalError{err} }

type finalError struct{ error }

func (e finalError) Unwrap() []error { return []error{e.error, asynq.SkipRetry} }

// RunAgainIn is the result of a job that has not failed, but has more to do after the given time.
type RunAgainIn time.Duration

func (d RunAgainIn) Error() string { return "the job runs again in " + time.Duration(d).String() }

// ErrBusy is the result of a job that cannot start yet. The job is retried soon, and the attempt is not a failure.
var ErrBusy = errors.New("the job is waiting for its turn")
