package worker_test

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hibiken/asynq"

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/tasks"
	"doorbuster/test/rig"
	"doorbuster/worker"
)

func TestTheSweeperRecordsWhatNoTaskCarriesUnlessTheQueueIsPaused(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5)
	id := shop.Order("ann").Order().ID
	c := shop.Connect()
	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	sweep := func(age time.Duration) sale.Status {
		sweeper := &worker.Sweeper{Store: c.Store, Queue: c.Queue, Age: age}
		rig.Check(t, sweeper.Loop().RunOnce(t.Context()))
		return shop.Poll(id).Order().Status
	}

	rig.Equal(t, "while young", sweep(time.Hour), sale.Queued)
	rig.Check(t, inspector.PauseQueue(c.Queue.Name))
	rig.Equal(t, "while paused", sweep(0), sale.Queued)
	rig.Check(t, inspector.UnpauseQueue(c.Queue.Name))
	rig.Equal(t, "when overdue", sweep(0), sale.Confirmed)
}

func TestATaskThatCannotBeDecodedIsArchivedAndItsOrderIsStillRecorded(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5)
	c := shop.Connect()
	request := sale.Request{ID: sale.NewOrderID(rig.Slug, "ann", "k"), Buyer: "ann", Lines: rig.OneShoe()}
	rig.Must(c.Store.Reserve(t.Context(), []sale.Request{request}, 10))(t)
	garbled := asynq.NewTask(tasks.RecordOrders, []byte("1\ngarbled"))
	enqueued := rig.Must(asynq.NewClientFromRedisClient(c.Redis).Enqueue(garbled, asynq.Queue(c.Queue.Name)))(t)

	shop.Start().Await(request.ID, sale.Confirmed)
	var archive struct {
		Tasks []struct {
			Payload string `json:"payload"`
			Error   string `json:"error_message"`
		} `json:"tasks"`
	}
	reply := shop.Admin.Get("/queues/api/queues/" + c.Queue.Name + "/archived_tasks").Is("200")
	rig.Check(t, json.Unmarshal([]byte(reply.Body), &archive))
	if len(archive.Tasks) != 1 {
		t.Fatalf("the archive has %+v, want one task", archive.Tasks)
	}
	rig.Contains(t, archive.Tasks[0].Payload, "cannot be decoded")
	rig.Contains(t, archive.Tasks[0].Error, "task "+enqueued.ID, "malformed data")
}

func TestManyRequestsShareATaskAndManyTasksATransaction(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(1000)
	replies := rig.AtOnce(400, func(int) rig.Reply { return shop.Order("ann") })
	rig.Equal(t, "accepted", rig.Tally(replies)["202"], 400)
	shop.Stop() // so that every task has been enqueued
	c := shop.Connect()
	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	waiting := rig.Must(inspector.ListPendingTasks(c.Queue.Name, asynq.PageSize(1000)))(t)
	rig.Equal(t, "fewer tasks than orders", len(waiting) < 400, true)

	tidier := &worker.Tidier{Store: c.Store}
	sweeper := &worker.Sweeper{Store: c.Store, Queue: c.Queue}
	recorder := &worker.Recorder{Store: c.Store, Tidier: tidier, Sweeper: sweeper, Log: rig.Log(t)}
	processAll := func() {
		errs := rig.AtOnce(len(waiting), func(i int) error {
			return recorder.ProcessTask(t.Context(), asynq.NewTask(waiting[i].Type, waiting[i].Payload))
		})
		for _, err := range errs {
			rig.Check(t, err)
		}
	}
	const receipts = `SELECT COUNT(*) FROM receipts`
	processAll()
	rig.Equal(t, "receipts", shop.Count(receipts), int64(len(waiting)))

	// On a busy machine a task may take the sale for stuck, and give up. No sweeper runs here, so it is run again.
	rig.Eventually(t, "the receipts are tidied", func() bool {
		rig.Check(t, tidier.Loop().RunOnce(t.Context()))
		if shop.Count(receipts) == 0 {
			return true
		}
		processAll()
		return false
	})
	rig.Equal(t, "orders", shop.Count(`SELECT COUNT(*) FROM orders`), 400)
	entries := shop.Count(`SELECT COUNT(*) FROM journal`) - 1 // the first created the sale
	rig.Equal(t, "fewer entries than tasks", entries < max(4, int64(len(waiting))), true)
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
	rig.Eventually(t, "it is tried more often than it has retries", func() bool {
		task := rig.Must(inspector.GetTaskInfo(c.Queue.Name, id))(t)
		if task.State == asynq.TaskStateArchived {
			t.Fatalf("it was archived: %s", task.LastErr)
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
	receipts := store.ReceiptsOf(codec.Task{Receipt: "first", Orders: []sale.Order{forgotten}})
	rig.Check(t, shop.Connect().Store.WriteReceipts(t.Context(), receipts))

	shop.Await(forgotten.ID, sale.Confirmed)
	rig.Eventually(t, "the receipt is deleted", func() bool { return shop.Count(`SELECT COUNT(*) FROM receipts`) == 0 })
	rig.Equal(t, "available", shop.Available(), 4)
}
