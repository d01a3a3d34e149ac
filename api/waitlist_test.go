package api_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func cancel(shop *rig.Shop, o wire.Order) {
	shop.Act(o.ID, "cancel", `{"even_if_confirmed": true}`).Is("200")
}

func TestAnOrderWaitsAndIsServedAtThePriceAtWhichItJoined(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.WaitingList, rig.Window(600), rig.Limit(1))
	first := shop.Buy("ann")
	joining := shop.OrderWith("k", wire.NewOrder{Buyer: new("bob"), SKU: "shoe"}).Is("202").Has(`{"status": "queued"}`)
	bob := shop.Recorded(joining)
	cat := shop.Join("cat", "1 shoe")
	shop.Poll(bob.ID).Has(`{"status": "waiting", "ahead": 0, "pay_by": null, "lot": null, "place": null}`)
	shop.Poll(cat.ID).Has(`{"ahead": 1}`)
	shop.OrderWith("k", wire.NewOrder{Buyer: new("bob"), SKU: "shoe"}).Is("200").Has(`{"status": "waiting"}`)
	shop.Order("bob").Is("limit_reached")
	shop.Backend.Get("/v1/sales/kicks/orders?buyer=bob").Has(`{"orders": [{"status": "waiting"}]}`)
	shop.Anyone.Get("/v1/sales/kicks").Has(`{"waiting_list": true, "items": [{"waiting": 2}]}`)
	shop.Admin.Get("/v1/sales/kicks").Has(`{"totals": {"waiting": 2}, "items": [{"waiting": 2}]}`)
	rig.Equal(t, "rows in orders", shop.Count(`SELECT COUNT(*) FROM orders`), 1)
	shop.Pay(cat.ID, "early").Is("200").Has(`{"payment": {"status": "refund_due", "reason": "waiting"}}`)
	shop.Change(`{"waiting_list": false}`).Is("wrong_status").Says("2 orders are waiting")

	shop.Admin.Do("PATCH /v1/sales/kicks/items/shoe", `{"price_minor": 20000}`).Is("200")
	freed := time.Now()
	cancel(shop, first)
	served := shop.Await(bob.ID, sale.Unpaid)
	rig.Equal(t, "total", served.Total, 10000)
	rig.Equal(t, "the buyer has a whole payment window",
		rig.Time(t, served.PayBy).After(freed.Add(599*time.Second)), true)
	shop.Poll(cat.ID).Has(`{"status": "waiting", "ahead": 0}`)
	cancel(shop, cat)
	shop.Change(`{"waiting_list": false}`).Is("200")
	shop.Order("dan").Is("sold_out")
	shop.Change(`{"waiting_list": true}`).Is("200")
	shop.Join("dan", "1 shoe")
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.unpaid order.waiting order.waiting payment.refund_due "+
		"order.cancelled order.unpaid order.cancelled order.waiting")
	rig.Equal(t, "audit", shop.Audit(), "")
}

// startBots starts to place orders continuously. The returned function, `stop`, stops the bots and returns the IDs of
// the accepted orders.
func startBots(t *testing.T, shop *rig.Shop) (stop func() []sale.OrderID) {
	ctx, cancel := context.WithCancel(t.Context())
	var bots sync.WaitGroup
	var accepted []sale.OrderID
	bots.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			if reply := shop.Order(fmt.Sprint("bot-", n)); reply.Status == http.StatusAccepted {
				accepted = append(accepted, reply.Order().ID)
			}
		}
	})
	return func() []sale.OrderID {
		cancel()
		bots.Wait()
		return accepted
	}
}

func TestFreedUnitsGoToTheWaitingListBeforeFastBots(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(3, rig.WaitingList, rig.Window(600))
	holder := shop.BuyBasket("holder", "2 shoe")
	shop.Change(`{"payment_window_seconds": 4}`).Is("200")
	shop.Buy("forgetful")
	shop.Change(`{"payment_window_seconds": 600}`).Is("200")
	var waitlist []wire.Order
	for i := range 4 {
		waitlist = append(waitlist, shop.Recorded(shop.Order(fmt.Sprint("patient-", i))))
	}
	stop := startBots(t, shop)
	for i, giveBack := range []func(){
		func() {}, // the unpaid order expires by itself and frees its unit
		func() { shop.ChangeLines(holder, "1 shoe").Is("200") },
		func() { cancel(shop, holder) },
		func() { shop.Restock(1).Is("200") },
	} {
		giveBack()
		shop.Await(waitlist[i].ID, sale.Unpaid)
	}
	bots := stop()
	totals := shop.AwaitEmptyBacklog().Totals
	rig.Equal(t, "unpaid", totals.Unpaid, 4)
	rig.Equal(t, "bots that wait", totals.Waiting, int64(len(bots)))
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestALatePaymentOrAChangeDoesNotOvertakeTheWaitingList(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(2, rig.WaitingList, rig.Window(3))
	holder := rig.Decode[wire.Paid](shop.Pay(shop.Buy("holder").ID, "ch")).Order
	late := shop.Buy("late")
	shop.Change(`{"payment_window_seconds": 600}`).Is("200")
	waiting := shop.Recorded(shop.Order("patient"))
	shop.Change(`{"paused": true}`).Is("200") // a paused sale gives no units to waiting orders
	shop.Await(late.ID, sale.Expired)
	shop.Stop()

	shop = shop.Start(rig.NoWorker)
	shop.Change(`{"paused": false}`).Is("200")
	shop.Pay(late.ID, "ch_late").Is("200").Has(`{"payment": {"status": "refund_due", "reason": "late"}}`)
	shop.ChangeLines(holder, "2 shoe").Is("sold_out").Says("orders on the waiting list")
	shop.Start().Await(waiting.ID, sale.Unpaid)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestReservationsKeepTheirUnitsWhenLaterOrdersAreRecordedFirst(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(10, rig.WaitingList)
	var ids []sale.OrderID
	for i := range 60 {
		ids = append(ids, shop.Order(fmt.Sprint("buyer-", i)).Is("202").Order().ID)
	}
	// No worker is running, so none of the 60 orders is recorded in the ledger yet. Changing an order records that
	// order immediately. So this loop makes the ledger record the last 10 orders before the first 50 orders.
	for _, id := range ids[50:] {
		shop.Backend.Do("PATCH /v1/orders/"+string(id), `{"metadata": {"a": "b"}}`).
			Is("200").Has(`{"status": "waiting"}`)
	}
	for range 3 {
		shop.Start()
	}
	shop.AwaitEmptyBacklog()
	shop.StillWaits(ids[50])
	for i, id := range ids {
		rig.Equal(t, fmt.Sprint("order ", i, " has a unit"), shop.Poll(id).Order().Status == sale.Confirmed, i < 10)
	}
	shop.Restock(1).Is("200")
	shop.Await(ids[10], sale.Confirmed)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAUnitMovesDownTheWaitingListUntilSomeonePays(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.WaitingList, rig.Window(600))
	first := shop.Buy("ann")
	cancels := shop.Join("bob", "1 shoe")
	expires := shop.Join("cat", "1 shoe")
	pays := shop.Join("dan", "1 shoe")
	cancel(shop, first)
	shop.Await(cancels.ID, sale.Unpaid)
	shop.Change(`{"payment_window_seconds": 1}`).Is("200")
	cancel(shop, cancels)
	rig.Eventually(t, "the next is served", func() bool { return shop.Poll(expires.ID).Order().Status != sale.Waiting })
	shop.Change(`{"payment_window_seconds": 600}`).Is("200")
	shop.Await(pays.ID, sale.Unpaid)
	shop.Poll(expires.ID).Has(`{"status": "expired"}`)
	shop.Pay(pays.ID, "ch").Is("200").Has(`{"order": {"status": "confirmed"}}`)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestALargeOrderThatDoesNotFitIsSkippedAndKeepsItsPosition(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.WaitingList)
	party := shop.Join("party", "4 shoe")
	first := shop.Join("ann", "1 shoe")
	second := shop.Join("bob", "1 shoe")
	shop.Restock(1).Is("200")
	shop.Await(first.ID, sale.Confirmed)
	shop.Restock(4).Is("200")
	shop.Await(party.ID, sale.Confirmed)
	shop.StillWaits(second.ID)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestASeatGoesToWhoeverWaitsForAnyItemOfItsPool(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(1), rig.WaitingList)
	child := shop.BuyBasket("child", "1 child")
	adult := shop.Join("adult", "1 adult, 1 programme")
	shop.Stop()

	shop = shop.Start(rig.NoWorker)
	cancel(shop, child)
	newcomer := shop.OrderBasket("newcomer", "1 child").Is("202").Order()
	shop.Start().Await(adult.ID, sale.Confirmed)
	shop.Await(newcomer.ID, sale.Waiting)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestNobodyIsServedWhileTheSaleIsPausedOrOnceItHasEnded(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.WaitingList)
	first := shop.Join("ann", "1 shoe")
	second := shop.Join("bob", "1 shoe")
	for _, path := range []string{"/v1/sales/kicks", "/v1/sales/kicks/items/shoe"} {
		shop.Admin.Do("PATCH "+path, `{"paused": true}`).Is("200")
		shop.Restock(1).Is("200")
		shop.StillWaits(first.ID)
		shop.Restock(-1).Is("200")
		shop.Admin.Do("PATCH "+path, `{"paused": false}`).Is("200")
	}
	shop.Stop()

	shop = shop.Start(rig.NoWorker)
	shop.Restock(2).Is("200")
	shop.End()
	shop.Start().AwaitClosed()
	for _, o := range []wire.Order{first, second} {
		shop.Poll(o.ID).Has(`{"status": "failed", "reason": "sale_ended"}`)
	}
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestABlockedBuyerOrARefusedRowDoesNotBlockTheWaitingList(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.WaitingList)
	shop.RefuseBuyer("refused")
	blocked := shop.Join("bot", "1 shoe")
	refused := shop.Join("refused", "1 shoe")
	ann := shop.Join("ann", "1 shoe")
	bob := shop.Join("bob", "1 shoe")
	shop.Admin.Do("PUT /v1/sales/kicks/blocked/bot", "").Is("204")
	shop.Restock(1).Is("200")
	shop.Await(ann.ID, sale.Confirmed)

	shop.Admin.Do("DELETE /v1/sales/kicks/blocked/bot", "").Is("204")
	shop.Exec(`DROP TRIGGER refuse`)
	shop.Restock(2).Is("200")
	shop.Await(blocked.ID, sale.Confirmed)
	shop.Await(refused.ID, sale.Confirmed)
	shop.StillWaits(bob.ID)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestALongPollWithAVersionWaitsForAnyChange(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.WaitingList)
	path := "/v1/orders/" + string(shop.Join("ann", "1 shoe").ID)
	shop.Backend.Get(path+"?after=soon", "Prefer: wait=5").Is("invalid_request").Says("after")
	shop.Backend.Get(path+"?after=2", "Prefer: wait=1").Is("200").Has(`{"status": "waiting", "version": 2}`)
	reply := make(chan rig.Reply)
	go func() { reply <- shop.Backend.Get(path+"?after=2", "Prefer: wait=20") }()
	time.Sleep(300 * time.Millisecond)
	shop.Restock(1).Is("200")
	(<-reply).Is("200").Has(`{"status": "confirmed", "version": 3, "ahead": null}`)
}
