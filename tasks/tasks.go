// Package tasks is the asynq queue on which doors tell workers of new receipts.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
)

// RecordOrders is the type of the one task. The task names receipts that are in MySQL.
const RecordOrders = "orders:record"

const (
	timeout = time.Minute
	retries = 300 // about a day; the recovery loop goes on with the receipts after that
)

// Queue is one installation's queue.
type Queue struct {
	Name   string
	redis  redis.UniversalClient
	client *asynq.Client
}

// NewQueue returns the queue of the installation with this id.
func NewQueue(client redis.UniversalClient, installation string) *Queue {
	return &Queue{Name: "orders-" + installation, redis: client, client: asynq.NewClientFromRedisClient(client)}
}

// Enqueue adds a task. After an error the task may exist all the same, which is harmless.
func (q *Queue) Enqueue(ctx context.Context, task codec.Task) error {
	payload := codec.AppendTask(nil, task)
	options := []asynq.Option{asynq.Queue(q.Name), asynq.Timeout(timeout), asynq.MaxRetry(retries)}
	_, err := q.client.EnqueueContext(ctx, asynq.NewTask(RecordOrders, payload), options...)
	if err != nil {
		return fmt.Errorf("enqueueing orders: %w", err)
	}
	return nil
}

// Announce lists the queue for the web UI. asynq does so once for each client,
// which is not enough once Redis has lost its data.
func (q *Queue) Announce(ctx context.Context) error {
	const list = "asynq:queues"
	listed, err := q.redis.SIsMember(ctx, list, q.Name).Result()
	if err == nil && !listed {
		err = q.redis.SAdd(ctx, list, q.Name).Err()
	}
	if err != nil {
		return fmt.Errorf("listing the queue: %w", err)
	}
	return nil
}

// PendingKey returns the name of the list in which asynq keeps the waiting tasks.
func (q *Queue) PendingKey() string { return "asynq:{" + q.Name + "}:pending" }

// Paused reports whether an operator has paused the queue. It reads asynq's key
// itself, since the inspector would also measure every task in the queue.
func (q *Queue) Paused(ctx context.Context) (bool, error) {
	n, err := q.redis.Exists(ctx, "asynq:{"+q.Name+"}:paused").Result()
	if err != nil {
		return false, fmt.Errorf("asking whether the queue is paused: %w", err)
	}
	return n > 0, nil
}

// Workers returns how many workers have lately said that they serve the queue.
func (q *Queue) Workers() (n int, err error) {
	servers, err := asynq.NewInspectorFromRedisClient(q.redis).Servers()
	if err != nil {
		return 0, fmt.Errorf("listing workers: %w", err)
	}
	for _, server := range servers {
		if server.Queues[q.Name] > 0 {
			n++
		}
	}
	return n, nil
}

// TakeOld hands each task of an earlier release to convert, and deletes it if convert succeeds. Such a task carries
// buyers' data, so it must not stay in the archive or in a paused queue. Tasks that are running are left alone.
func (q *Queue) TakeOld(convert func(id string, payload []byte) error) error {
	inspector := asynq.NewInspectorFromRedisClient(q.redis)
	for _, list := range []func(string, ...asynq.ListOption) ([]*asynq.TaskInfo, error){
		inspector.ListPendingTasks, inspector.ListRetryTasks, inspector.ListArchivedTasks,
	} {
		for page := 1; ; {
			found, err := list(q.Name, asynq.Page(page), asynq.PageSize(100))
			if err != nil {
				return fmt.Errorf("listing tasks: %w", err)
			}
			if len(found) == 0 {
				break
			}
			old := slices.DeleteFunc(found, func(t *asynq.TaskInfo) bool { return !codec.CarriesOrders(t.Payload) })
			if len(old) == 0 {
				page++ // otherwise later tasks move up into this page
			}
			for _, task := range old {
				if err := convert(task.ID, task.Payload); err != nil {
					return err
				}
				// If a worker has taken the task meanwhile, this fails, and the caller's next attempt goes on.
				if err := inspector.DeleteTask(q.Name, task.ID); err != nil && !errors.Is(err, asynq.ErrTaskNotFound) {
					return fmt.Errorf("deleting a task of an earlier release: %w", err)
				}
			}
		}
	}
	return nil
}
