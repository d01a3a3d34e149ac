// Package tasks wraps the asynq queue that doors use to notify workers of new receipts.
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

// RecordOrders is the type of the asynq tasks that doors enqueue. The task's payload identifies some receipts. A worker
// must record the orders in those receipts.
const RecordOrders = "orders:record"

const (
	timeout = time.Minute
	retries = 300 // enough for about one day; after the last retry, recording the orders is left to worker.Recovery
)

// Queue is the task queue of one Doorbuster installation.
type Queue struct {
	Name   string
	redis  redis.UniversalClient
	client *asynq.Client
}

// NewQueue returns the queue of the installation with the given ID.
func NewQueue(client redis.UniversalClient, installation string) *Queue {
	return &Queue{Name: "orders-" + installation, redis: client, client: asynq.NewClientFromRedisClient(client)}
}

// Enqueue adds a task to the queue. If Enqueue returns an error, the task may still have been added. It is safe for a
// worker to run that task.
func (q *Queue) Enqueue(ctx context.Context, task codec.Task) error {
	payload := codec.AppendTask(nil, task)
	options := []asynq.Option{asynq.Queue(q.Name), asynq.Timeout(timeout), asynq.MaxRetry(retries)}
	_, err := q.client.EnqueueContext(ctx, asynq.NewTask(RecordOrders, payload), options...)
	if err != nil {
		return fmt.Errorf("enqueueing orders: %w", err)
	}
	return nil
}

// Register adds the queue's name to the Redis set that lists the queues for asynq's web UI. The asynq client also adds
// the name, but only once. So if Redis lost its data, the queue would stay missing from the web UI without Register.
func Register(ctx context.Context, client redis.UniversalClient, queue string) error {
	const list = "asynq:queues"
	listed, err := client.SIsMember(ctx, list, queue).Result()
	if err == nil && !listed {
		err = client.SAdd(ctx, list, queue).Err()
	}
	if err != nil {
		return fmt.Errorf("registering the queue for the web UI: %w", err)
	}
	return nil
}

// Register lists this queue in asynq's web UI.
func (q *Queue) Register(ctx context.Context) error { return Register(ctx, q.redis, q.Name) }

// PendingKey returns the Redis key of the list in which asynq keeps the IDs of pending tasks.
func (q *Queue) PendingKey() string { return pendingKey(q.Name) }

func pendingKey(queue string) string { return "asynq:{" + queue + "}:pending" }

// Paused reports whether an operator has paused the queue. It reads asynq's Redis key directly. asynq's Inspector is
// not used, because the Inspector does extra work to measure the size of the tasks.
func (q *Queue) Paused(ctx context.Context) (bool, error) {
	n, err := q.redis.Exists(ctx, "asynq:{"+q.Name+"}:paused").Result()
	if err != nil {
		return false, fmt.Errorf("checking whether the queue is paused: %w", err)
	}
	return n > 0, nil
}

// Workers returns the number of workers that process this queue and have recently sent asynq a heartbeat.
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

// ConvertOldTasks calls convert for each task created by an earlier release of Doorbuster, except for running tasks. If
// convert succeeds, the old task is deleted. Old tasks contain buyers' personal data, so they must not stay in asynq's
// archive or in a paused queue.
func (q *Queue) ConvertOldTasks(convert func(id string, payload []byte) error) error {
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
			old := slices.DeleteFunc(found, func(t *asynq.TaskInfo) bool { return !codec.IsLegacyTask(t.Payload) })
			if len(old) == 0 {
				// Deleting tasks moves later tasks into the current page. So go to the next page only if this page has
				// nothing to delete.
				page++
			}
			for _, task := range old {
				if err := convert(task.ID, task.Payload); err != nil {
					return err
				}
				// DeleteTask fails if a worker has started the task in the meantime. The remaining tasks are then
				// converted when the caller retries.
				if err := inspector.DeleteTask(q.Name, task.ID); err != nil && !errors.Is(err, asynq.ErrTaskNotFound) {
					return fmt.Errorf("deleting a task of an earlier release: %w", err)
				}
			}
		}
	}
	return nil
}
