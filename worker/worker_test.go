package worker_test

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hibiken/asynq"

	"doorbuster/sale"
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
		rig.Check(t, sweeper.RunOnce(t.Context()))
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
	request := sale.Request{ID: sale.NewOrderID(rig.Slug, "ann", "k"), Buyer: "ann", SKU: "shoe", Quantity: 1}
	c.Store.Gate.Reserve(t.Context(), []sale.Request{request}, 10)
	garbled := asynq.NewTask(tasks.RecordOrders, []byte("1\ngarbled"))
	rig.Must(asynq.NewClientFromRedisClient(c.Redis).Enqueue(garbled, asynq.Queue(c.Queue.Name)))(t)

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
	rig.Contains(t, archive.Tasks[0].Error, "malformed data")
}

func TestManyRequestsShareATaskAndManyTasksATransaction(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(1000)
	replies := rig.AtOnce(400, func(int) rig.Reply { return shop.Order("ann") })
	rig.Equal(t, "accepted", rig.Tally(replies)["202"], 400)
	c := shop.Connect()
	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	waiting := rig.Must(inspector.ListPendingTasks(c.Queue.Name, asynq.PageSize(1000)))(t)
	rig.Equal(t, "fewer tasks than orders", len(waiting) < 400, true)

	recorder := &worker.Recorder{Store: c.Store, Log: rig.Log(t)}
	errs := rig.AtOnce(len(waiting), func(i int) error {
		return recorder.ProcessTask(t.Context(), asynq.NewTask(waiting[i].Type, waiting[i].Payload))
	})
	for _, err := range errs {
		rig.Check(t, err)
	}
	rig.Equal(t, "orders", shop.Count(`SELECT COUNT(*) FROM orders`), 400)
	entries := shop.Count(`SELECT COUNT(*) FROM journal`) - 1 // the first created the sale
	rig.Equal(t, "fewer entries than tasks", entries < max(4, int64(len(waiting))), true)
}
