package tasks

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hibiken/asynq"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// Describe words a payload for asynq's web UI, which lays JSON out on several lines. It names no buyer.
func Describe(_ string, payload []byte) string {
	task, err := codec.ReadTask(payload)
	if err != nil {
		return fmt.Sprintf("%d bytes that cannot be decoded: %v", len(payload), err)
	}
	ids := make([]string, len(task.Orders))
	for i, o := range task.Orders {
		ids[i] = strconv.Quote(string(o.ID))
	}
	return fmt.Sprintf(`{"orders": %d, "ids": [%s]}`, len(ids), strings.Join(ids, ", "))
}

// EraseBuyer deletes the archived tasks that have an order of that buyer. Their receipts have had the others.
func (q *Queue) EraseBuyer(buyer string) error {
	inspector := asynq.NewInspectorFromRedisClient(q.redis)
	var doomed []string
	for page := 1; ; page++ { // asynq keeps at most 10,000
		archived, err := inspector.ListArchivedTasks(q.Name, asynq.Page(page), asynq.PageSize(100))
		if err != nil && !errors.Is(err, asynq.ErrQueueNotFound) {
			return fmt.Errorf("listing archived tasks: %w", err)
		}
		if len(archived) == 0 {
			break
		}
		for _, task := range archived {
			if mentions(task.Payload, buyer) {
				doomed = append(doomed, task.ID)
			}
		}
	}
	for _, id := range doomed {
		if err := q.Delete(id); err != nil {
			return err
		}
	}
	return nil
}

func mentions(payload []byte, buyer string) bool {
	task, err := codec.ReadTask(payload)
	if err != nil {
		return bytes.Contains(payload, []byte(buyer))
	}
	return slices.ContainsFunc(task.Orders, func(o sale.Order) bool { return o.Buyer == buyer })
}
