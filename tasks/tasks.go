// Package tasks carries reservations from the door to the workers on asynq.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

// RecordOrders is the type of the one task. It carries a batch of
// reservations in full, so it does not depend on what the gate remembers.
const RecordOrders = "orders:record"

const (
	timeout = time.Minute
	retries = 10_000 // a second or two apart, and only for a task that has no receipts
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

// Enqueue adds a task, as the codec has written it. After an error it may exist all the same, which is harmless:
// recording twice changes nothing.
func (q *Queue) Enqueue(ctx context.Context, payload []byte) error {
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

// Oldest returns the next few tasks, without taking them.
func (q *Queue) Oldest(n int) ([]*asynq.TaskInfo, error) {
	waiting, err := asynq.NewInspectorFromRedisClient(q.redis).ListPendingTasks(q.Name, asynq.PageSize(n))
	if err != nil {
		return nil, fmt.Errorf("listing tasks: %w", err)
	}
	return waiting, nil
}

// Delete deletes a task, unless it is gone already.
func (q *Queue) Delete(id string) error {
	err := asynq.NewInspectorFromRedisClient(q.redis).DeleteTask(q.Name, id)
	if err != nil && !errors.Is(err, asynq.ErrTaskNotFound) {
		return fmt.Errorf("deleting a task: %w", err)
	}
	return nil
}
