package intake_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"doorbuster/intake"
	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// Type "door" is a test fixture with one sale and an [intake.Intake], the part of a door that accepts or refuses
// orders. No worker is running.
type door struct {
	*rig.Stores
	*intake.Intake
	t *testing.T
}

func newDoor(t *testing.T, stores *rig.Stores, stock int64) door {
	c := stores.Connect()
	create := rig.Must(rig.NewSale(stock).Create())(t)
	rig.Must(c.Store.BackOffice.Create(t.Context(), create))(t)
	config := intake.Config{Store: c.Store, Queue: c.Queue, Metrics: c.Metrics, Log: rig.Log(t), MaxQueued: 1000}
	in := intake.New(config)
	// Ignore the error, because some tests end while MySQL is unreachable.
	t.Cleanup(func() { _ = in.Close(t.Context()) })
	return door{Stores: stores, Intake: in, t: t}
}

// doorBehindProxy returns a door that connects to MySQL through a proxy, so that the test can break the connection.
func doorBehindProxy(t *testing.T, stock int64) (door, *servers.Link) {
	t.Parallel()
	stores, _ := rig.StoresOnDisk(t)
	link, setting := stores.MySQLLink()
	_, stores.MySQLDSN, _ = strings.Cut(setting, "=")
	return newDoor(t, stores, stock), link
}

func request(buyer string) sale.Request {
	return sale.Request{ID: sale.NewOrderID(rig.Slug, buyer, "k"), Buyer: buyer, Lines: rig.OneShoe()}
}

// The order method places an order for the buyer. It returns the order's status, or the error code if the order is
// refused.
func (d door) order(buyer string) string {
	result := d.Order(d.t.Context(), request(buyer))
	if result.Err != nil {
		return string(sale.CodeOf(result.Err))
	}
	return string(result.Order.Status)
}

func (d door) ordersInReceipts() int64 {
	return d.Count(`SELECT COALESCE(SUM(orders), 0) FROM receipts`)
}

func TestAnAcceptedOrderHasAReceiptBeforeItsAnswerAndARefusedOrderHasNone(t *testing.T) {
	t.Parallel()
	d := newDoor(t, rig.NewStores(t), 1)
	rig.Equal(t, "the first order", d.order("ann"), "queued")
	rig.Equal(t, "orders with a receipt", d.ordersInReceipts(), 1)
	rig.Equal(t, "the second order", d.order("bob"), "sold_out")
	rig.Equal(t, "orders with a receipt", d.ordersInReceipts(), 1)
	rig.Equal(t, "orders that the door has created", d.Count(`SELECT COUNT(*) FROM orders`), 0)
}

func TestACrowdSharesItsReceipts(t *testing.T) {
	t.Parallel()
	d := newDoor(t, rig.NewStores(t), 500)
	rig.AtOnce(500, func(i int) string { return d.order(fmt.Sprint("buyer-", i)) })
	rig.Equal(t, "orders with a receipt", d.ordersInReceipts(), 500)
	rig.Equal(t, "there are far fewer receipts", d.Count(`SELECT COUNT(*) FROM receipts`) < 100, true)
}

func TestReceiptsThatAreWrittenWithin16MillisecondsShareATask(t *testing.T) {
	t.Parallel()
	d := newDoor(t, rig.NewStores(t), 50)
	start := time.Now()
	for i := range 50 { // the orders arrive one at a time, so each order has its own receipt
		rig.Equal(t, "the order", d.order(fmt.Sprint("buyer-", i)), "queued")
	}
	rig.Check(t, d.Close(t.Context())) // this waits until every task is enqueued
	maxTasks := 1 + int(time.Since(start)/(16*time.Millisecond))

	c := d.Connect()
	inspector := asynq.NewInspectorFromRedisClient(c.Redis)
	pending := rig.Must(inspector.ListPendingTasks(c.Queue.Name, asynq.PageSize(50)))(t)
	receipts := 0
	for _, task := range pending {
		receipts += len(rig.Must(codec.ReadTask(task.Payload))(t).Receipts)
	}
	rig.Equal(t, "receipts in the tasks", receipts, 50)
	if len(pending) > maxTasks {
		t.Errorf("the door has enqueued %d tasks, want at most %d", len(pending), maxTasks)
	}
}

func TestAReplayGetsOneReceiptInCaseItsFirstDoorDied(t *testing.T) {
	t.Parallel()
	d := newDoor(t, rig.NewStores(t), 1)
	rig.Must(d.Connect().Store.Reservations.Reserve(t.Context(), []sale.Request{request("ann")}, 10))(t)
	for range 5 {
		rig.Equal(t, "the replay", d.order("ann"), "queued")
		rig.Equal(t, "orders with a receipt", d.ordersInReceipts(), 1)
	}
}

func TestASlowReceiptDelaysNoRefusalAndIsWrittenLater(t *testing.T) {
	d, link := doorBehindProxy(t, 1)
	trap := link.DropRequest(servers.Receipt)
	answers := make(chan string, 2)
	go func() { answers <- d.order("ann") }()
	rig.AwaitFault(t, trap)
	answers <- d.order("bob")
	rig.Equal(t, "the first answer", <-answers, "sold_out")
	rig.Equal(t, "the second", <-answers, "queued")
	rig.Eventually(t, "the receipt is written", func() bool { return d.ordersInReceipts() == 1 })
}

func TestReceiptsAreBufferedOnlyWhileMySQLIsUnreachable(t *testing.T) {
	d, link := doorBehindProxy(t, 100)
	link.Cut()
	for i := range 20 {
		rig.Equal(t, "an order meanwhile", d.order(fmt.Sprint("buyer-", i)), "queued")
	}
	rig.Equal(t, "orders with a receipt", d.ordersInReceipts(), 0)
	rig.Check(t, link.Restore())
	rig.Eventually(t, "the buffered receipts are written", func() bool { return d.BufferedOrders() == 0 })
	rig.Equal(t, "the next order", d.order("ann"), "queued")
	rig.Equal(t, "orders with a receipt", d.ordersInReceipts(), 21)
}

func TestADoorWithAFullBufferAcceptsNoOrdersButStillAnswersSoldOut(t *testing.T) {
	d, link := doorBehindProxy(t, 3)
	d.SetMaxBufferedOrders(2)
	link.Cut()
	rig.Equal(t, "the first", d.order("ann"), "queued")
	rig.Equal(t, "the second", d.order("bob"), "queued")
	rig.Equal(t, "the third", d.order("cat"), "busy")
	tooMany := request("dan")
	tooMany.Lines[0].Quantity = 2
	rig.Equal(t, "an order for too many units", sale.CodeOf(d.Order(t.Context(), tooMany).Err), sale.SoldOut)
	rig.Check(t, link.Restore())
	rig.Eventually(t, "there is room again", func() bool { return d.order("cat") == "queued" })
}

func TestAStoppingDoorWritesItsBufferedReceipts(t *testing.T) {
	d, link := doorBehindProxy(t, 1)
	link.Cut()
	rig.Equal(t, "the order", d.order("ann"), "queued")
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	rig.Contains(t, fmt.Sprint(d.Close(gone)), "1 accepted orders have no receipt")

	rig.Check(t, link.Restore())
	rig.Check(t, d.Close(t.Context()))
	rig.Equal(t, "orders with a receipt", d.ordersInReceipts(), 1)
}
