package worker_test

import (
	"testing"
	"time"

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
		rig.Check(t, (&worker.Sweeper{Store: c.Store, Queue: c.Queue, Age: age}).RunOnce(t.Context()))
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
	shop.Admin.Get("/queues/api/queues/"+c.Queue.Name+"/archived_tasks").Is("200", "cannot be decoded", "malformed data")
}

func TestManyRequestsShareATaskAndManyTasksATransaction(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(1000)
	rig.Equal(t, "accepted", rig.Tally(rig.AtOnce(400, func(int) rig.Reply { return shop.Order("ann") }))["202"], 400)
	c := shop.Connect()
	waiting := rig.Must(asynq.NewInspectorFromRedisClient(c.Redis).ListPendingTasks(c.Queue.Name, asynq.PageSize(1000)))(t)
	rig.Equal(t, "fewer tasks than orders", len(waiting) < 400, true)

	recorder := &worker.Recorder{Store: c.Store, Log: rig.Log(t)}
	for _, err := range rig.AtOnce(len(waiting), func(i int) error {
		return recorder.ProcessTask(t.Context(), asynq.NewTask(waiting[i].Type, waiting[i].Payload))
	}) {
		rig.Check(t, err)
	}
	rig.Equal(t, "orders", shop.Count(`SELECT COUNT(*) FROM orders`), 400)
	rig.Equal(t, "fewer entries than tasks", shop.Count(`SELECT COUNT(*) FROM journal`)-1 < max(4, int64(len(waiting))), true)
}
