package worker_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hibiken/asynq"

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store/reservation"
	"doorbuster/tasks"
	"doorbuster/test/rig"
	"doorbuster/worker"
)

func TestRecoveryRecordsOrdersWithoutATaskUnlessTheQueueIsPaused(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5)
	withReceipt := shop.Order("ann").Order().ID
	c := shop.Connect()
	orphan := sale.Request{ID: sale.NewOrderID(rig.Slug, "bob", "k"), Buyer: "bob", Lines: rig.OneShoe()}
	rig.Must(c.Store.Reservations.Reserve(t.Context(), []sale.Request{orphan}, 10))(t)
	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	recorder := &worker.Recorder{Store: c.Store, Queue: c.Queue, Log: rig.Log(t)}
	recorded := func(receiptAge, reservationAge time.Duration) int64 {
		recovery := worker.Recovery{Recorder: recorder, ReceiptAge: receiptAge, ReservationAge: reservationAge}
		if err := recovery.Sweeper().RunOnce(t.Context()); err != nil {
			t.Log(err)
		}
		return shop.Count(`SELECT COUNT(*) FROM orders`)
	}

	rig.Equal(t, "orders recorded before they are overdue", recorded(time.Hour, time.Hour), 0)
	rig.Check(t, inspector.PauseQueue(c.Queue.Name))
	rig.Equal(t, "while the queue is paused", recorded(0, 0), 0)
	rig.Check(t, inspector.UnpauseQueue(c.Queue.Name))
	rig.Eventually(t, "the receipt is recorded", func() bool { return recorded(0, time.Hour) == 1 })
	shop.Await(withReceipt, sale.Confirmed)
	rig.Equal(t, "when the reservation is overdue", recorded(time.Hour, 0), 2)
}

func TestTasksThatCarryOrdersLeaveTheArchiveAndAPausedQueue(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5)
	c := shop.Connect()
	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	for _, buyer := range []string{"archived", "pending"} {
		request := sale.Request{ID: sale.NewOrderID(rig.Slug, buyer, "k"), Buyer: buyer, Lines: rig.OneShoe()}
		reserved := rig.Must(c.Store.Reservations.Reserve(t.Context(), []sale.Request{request}, 10))(t)
		payload := codec.AppendReceipt(nil, []sale.Order{reserved[0].Order})
		// Make a task in the old format, version 2. Such a task has the same bytes as a receipt's body, except for the
		// version number in payload[1].
		payload[1] = 2
		task := asynq.NewTask(tasks.RecordOrders, payload, asynq.Queue(c.Queue.Name))
		info := rig.Must(asynq.NewClientFromRedisClient(c.Redis).Enqueue(task))(t)
		if buyer == "archived" {
			rig.Check(t, inspector.ArchiveTask(c.Queue.Name, info.ID))
		}
	}
	rig.Check(t, inspector.PauseQueue(c.Queue.Name))

	shop.Start()
	rig.Eventually(t, "only tasks that name receipts are left", func() bool {
		pending := rig.Must(inspector.ListPendingTasks(c.Queue.Name))(t)
		carriesOrders := func(task *asynq.TaskInfo) bool { return codec.IsLegacyTask(task.Payload) }
		return len(pending) == 2 && !slices.ContainsFunc(pending, carriesOrders) &&
			len(rig.Must(inspector.ListArchivedTasks(c.Queue.Name))(t)) == 0
	})
	rig.Equal(t, "receipts", shop.Count(`SELECT COUNT(*) FROM receipts`), 2)
}

// shownTask is a task as asynq's web UI shows it.
type shownTask struct {
	Payload string `json:"payload"`
	Error   string `json:"error_message"`
}

func shownTasks(t *testing.T, shop *rig.Shop, queue, state string) []shownTask {
	var list struct {
		Tasks []shownTask `json:"tasks"`
	}
	reply := shop.Admin.Get("/queues/api/queues/" + queue + "/" + state + "_tasks").Is("200")
	rig.Check(t, json.Unmarshal([]byte(reply.Body), &list))
	return list.Tasks
}

func TestTheWebUIShowsATasksOrdersAndItsRealError(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	c := shop.Connect()
	shop.Exec(`ALTER TABLE orders RENAME TO orders_away`)
	id := shop.Order("a-buyer-with-a-name").Is("202").Order().ID

	var retry shownTask
	rig.Eventually(t, "a retry with the database's error is shown", func() bool {
		if shown := shownTasks(t, shop, c.Queue.Name, "retry"); len(shown) > 0 {
			retry = shown[0]
		}
		return strings.Contains(retry.Error, "no such table") || strings.Contains(retry.Error, "doesn't exist")
	})
	rig.Contains(t, retry.Payload, `"sales": ["kicks"]`, string(id))
	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	queue := func() *asynq.QueueInfo { return rig.Must(inspector.GetQueueInfo(c.Queue.Name))(t) }
	info := queue()
	rig.Equal(t, "tasks that have succeeded", info.ProcessedTotal-info.FailedTotal, 0)
	for _, key := range shop.Keys("asynq:{orders-", "}:t:*") {
		stored := rig.Must(c.Redis.HGet(t.Context(), key, "msg").Result())(t)
		rig.Equal(t, "the task contains the buyer's ID", strings.Contains(stored, "a-buyer-with-a-name"), false)
	}

	shop.Exec(`ALTER TABLE orders_away RENAME TO orders`)
	shop.Await(id, sale.Confirmed)
	rig.Eventually(t, "the task succeeds", func() bool {
		info := queue()
		return info.Size == 0 && info.ProcessedTotal-info.FailedTotal == 1
	})
}

func TestATaskThatCannotBeDecodedIsArchivedAndItsOrderIsStillRecorded(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5)
	c := shop.Connect()
	request := sale.Request{ID: sale.NewOrderID(rig.Slug, "ann", "k"), Buyer: "ann", Lines: rig.OneShoe()}
	rig.Must(c.Store.Reservations.Reserve(t.Context(), []sale.Request{request}, 10))(t)
	garbled := asynq.NewTask(tasks.RecordOrders, append(codec.AppendTask(nil, codec.Task{}), "garbled"...))
	enqueued := rig.Must(asynq.NewClientFromRedisClient(c.Redis).Enqueue(garbled, asynq.Queue(c.Queue.Name)))(t)

	shop.Start().Await(request.ID, sale.Confirmed)
	archive := shownTasks(t, shop, c.Queue.Name, "archived")
	if len(archive) != 1 {
		t.Fatalf("the archive has %+v, want one task", archive)
	}
	rig.Contains(t, archive[0].Payload, "cannot be decoded")
	rig.Contains(t, archive[0].Error, "task "+enqueued.ID, "malformed data")
}

func TestManyRequestsShareATaskAndManyTasksATransaction(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(1000)
	replies := rig.AtOnce(400, func(int) rig.Reply { return shop.Order("ann") })
	rig.Equal(t, "accepted", rig.Tally(replies)["202"], 400)
	shop.Stop() // stopping the door waits until every task is enqueued
	c := shop.Connect()
	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	waiting := rig.Must(inspector.ListPendingTasks(c.Queue.Name, asynq.PageSize(1000)))(t)
	rig.Equal(t, "fewer tasks than orders", len(waiting) < 400, true)

	recorder := &worker.Recorder{Store: c.Store, Queue: c.Queue, Log: rig.Log(t)}
	// On a busy machine, a transaction can be very slow. The recorder then assumes that the sale's MySQL row is locked,
	// and the task fails. So retry the tasks, as asynq would.
	rig.Eventually(t, "every task succeeds", func() bool {
		return errors.Join(rig.AtOnce(len(waiting), func(i int) error {
			return recorder.ProcessTask(t.Context(), asynq.NewTask(waiting[i].Type, waiting[i].Payload))
		})...) == nil
	})
	rig.Equal(t, "receipts", shop.Count(`SELECT COUNT(*) FROM receipts`), 0)
	rig.Equal(t, "orders", shop.Count(`SELECT COUNT(*) FROM orders`), 400)
	rig.Equal(t, "transactions", shop.Count(`SELECT COUNT(DISTINCT at) FROM journal WHERE seq > 1`), 1)
}

func TestOneTaskRecordsReceiptsFromSeveralWritesAndSales(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	c := shop.Connect()
	var task codec.Task
	for _, slug := range []string{"boots", "hats"} {
		shop.Open(5, rig.Named(slug))
		for _, buyer := range []string{"ann", "bob"} {
			shop.OrderFrom(slug, buyer).Is("202")
		}
	}
	shop.Stop() // stopping the door waits until every task is enqueued
	for _, pending := range rig.Must(asynq.NewInspectorFromRedisClient(c.Redis).ListPendingTasks(c.Queue.Name))(t) {
		task.Receipts = append(task.Receipts, rig.Must(codec.ReadTask(pending.Payload))(t).Receipts...)
	}
	rig.Equal(t, "receipts in the tasks", len(task.Receipts), 4)

	recorder := &worker.Recorder{Store: c.Store, Queue: c.Queue, Log: rig.Log(t)}
	rig.Eventually(t, "the task succeeds", func() bool {
		return recorder.ProcessTask(t.Context(), asynq.NewTask(tasks.RecordOrders, codec.AppendTask(nil, task))) == nil
	})
	rig.Equal(t, "receipts", shop.Count(`SELECT COUNT(*) FROM receipts`), 0)
	rig.Equal(t, "orders", shop.Count(`SELECT COUNT(*) FROM orders`), 4)
}

func TestATaskOfALaterVersionIsLeftForALaterWorker(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	c := shop.Connect()
	payload := codec.AppendTask(nil, codec.Task{})
	payload[1] = codec.Version + 1
	later := asynq.NewTask(tasks.RecordOrders, payload, asynq.Queue(c.Queue.Name), asynq.MaxRetry(1))
	id := rig.Must(asynq.NewClientFromRedisClient(c.Redis).Enqueue(later))(t).ID

	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	attempts := map[time.Time]bool{}
	rig.Eventually(t, "the task is tried more often than its retry limit", func() bool {
		task := rig.Must(inspector.GetTaskInfo(c.Queue.Name, id))(t)
		if task.State == asynq.TaskStateArchived {
			t.Fatalf("the task was archived: %s", task.LastErr)
		}
		if task.LastErr != "" {
			attempts[task.LastFailedAt] = true
		}
		return len(attempts) >= 3
	})
	shop.Buy("ann")
}

func TestAReceiptIsRecordedThoughRedisHasForgottenItsOrder(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	forgotten := sale.Order{
		ID: sale.NewOrderID(rig.Slug, "ann", "k"), Buyer: "ann",
		Lines: sale.Lines{{SKU: "shoe", Quantity: 1, Price: 10000}},

		Currency: "EUR", Status: sale.Queued, Version: 1, CreatedAt: sale.Instant(time.Now()),
	}
	receipts, _ := reservation.NewReceipts([]sale.Order{forgotten})
	rig.Check(t, shop.Connect().Store.Reservations.WriteReceipts(t.Context(), receipts))

	shop.Await(forgotten.ID, sale.Confirmed)
	rig.Eventually(t, "the receipt is deleted", func() bool { return shop.Count(`SELECT COUNT(*) FROM receipts`) == 0 })
	rig.Equal(t, "available", shop.Available(), 4)
}
