package tasks_test

import (
	"slices"
	"testing"

	"github.com/hibiken/asynq"

	"doorbuster/internal/codec"
	"doorbuster/test/rig"
)

// Queue uses three Redis keys that are internal to asynq. These tests fail if a new version of asynq renames a key.

func TestAnnounceListsTheQueueForTheInspector(t *testing.T) {
	c := rig.NewStores(t).Connect()
	listed := func() bool {
		return slices.Contains(rig.Must(asynq.NewInspectorFromRedisClient(c.Redis).Queues())(t), c.Queue.Name)
	}
	rig.Equal(t, "before", listed(), false)
	rig.Check(t, c.Queue.Register(t.Context()))
	rig.Equal(t, "after", listed(), true)
}

func TestPausedFollowsTheInspector(t *testing.T) {
	c := rig.NewStores(t).Connect()
	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	rig.Check(t, inspector.PauseQueue(c.Queue.Name))
	rig.Equal(t, "after a pause", rig.Must(c.Queue.Paused(t.Context()))(t), true)
	rig.Check(t, inspector.UnpauseQueue(c.Queue.Name))
	rig.Equal(t, "after a resume", rig.Must(c.Queue.Paused(t.Context()))(t), false)
}

func TestPendingKeyHasTheTasksThatTheInspectorCallsPending(t *testing.T) {
	c := rig.NewStores(t).Connect()
	rig.Check(t, c.Queue.Enqueue(t.Context(), codec.Task{Receipts: []codec.TaskReceipt{{Slug: rig.Slug, ID: "r"}}}))
	pending := rig.Must(asynq.NewInspectorFromRedisClient(c.Redis).ListPendingTasks(c.Queue.Name))(t)
	rig.Same(t, "ids", c.Redis.LRange(t.Context(), c.Queue.PendingKey(), 0, -1).Val(), []string{pending[0].ID})
}
