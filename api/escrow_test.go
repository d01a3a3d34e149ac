package api_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// These tests check that an accepted order (HTTP status 202) keeps its units, even before the order is recorded in the
// ledger.

// withAnExpiredOrder opens a sale in which the buyer ann has an expired order. Later orders get 10 minutes to pay.
func withAnExpiredOrder(t *testing.T, stock int64, changes ...func(*wire.NewSale)) (*rig.Shop, sale.OrderID) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(stock, append(changes, rig.Window(1))...)
	id := shop.Await(shop.Buy("ann").ID, sale.Expired).ID
	shop.Change(`{"payment_window_seconds": 600}`).Is("200")
	return shop, id
}

const lateRefundDue = `{"payment": {"status": "refund_due", "reason": "late"}, "order": {"status": "expired"}}`

func TestALatePaymentDoesNotTakeTheUnitOfAQueuedOrder(t *testing.T) {
	shop, expired := withAnExpiredOrder(t, 1)
	resume := shop.PauseQueue()
	queued := shop.Order("bob").Is("202").Order().ID
	shop.Pay(expired, "late").Is("200").Has(lateRefundDue)
	resume()
	shop.Await(queued, sale.Unpaid)
}

func TestALatePaymentCountsAQueuedOrderTowardsTheBuyersLimit(t *testing.T) {
	shop, expired := withAnExpiredOrder(t, 5, rig.Limit(1))
	resume := shop.PauseQueue()
	queued := shop.Order("ann").Is("202").Order().ID
	shop.Pay(expired, "late").Is("200").Has(lateRefundDue)
	resume()
	shop.Await(queued, sale.Unpaid)
}

func TestConcurrentRetriesOfALatePaymentAllSucceedWithTheLastUnit(t *testing.T) {
	shop, expired := withAnExpiredOrder(t, 1)
	for _, reply := range rig.AtOnce(8, func(int) rig.Reply { return shop.Pay(expired, "late") }) {
		reply.Is("200").Has(`{"payment": {"status": "applied"}, "order": {"status": "confirmed"}}`)
	}
	// Each of the payment requests above may have held a unit in an escrow. Check that all these escrows have ended:
	// add one unit to the stock, and expect that unit to be available. If an escrow remained, it would hold the unit.
	shop.Restock(1).Is("200").Has(`{"available": 1}`)
}

func TestALatePaymentDoesNotOvertakeAQueuedOrderThatJoinsTheWaitingList(t *testing.T) {
	shop, expired := withAnExpiredOrder(t, 1, rig.WaitingList)
	holder := shop.Buy("bob").ID
	shop.PauseQueue()
	joiner := shop.Order("cat").Is("202").Order().ID
	shop.Act(holder, "cancel", "").Is("200")
	shop.Pay(expired, "late").Is("200").Has(lateRefundDue)
	shop.Await(joiner, sale.Unpaid)
}

func TestOrdersAndPollsSucceedDuringStockChanges(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1_000_000)
	ctx, stop := context.WithCancel(t.Context())
	var buying sync.WaitGroup
	for i := range 4 {
		buying.Go(func() {
			for ctx.Err() == nil && !t.Failed() {
				shop.Poll(shop.Order(fmt.Sprint("buyer-", i)).Is("202").Order().ID).Is("200")
			}
		})
	}
	defer buying.Wait()
	defer stop()

	rig.Eventually(t, "the buyers have begun", func() bool { return shop.Sale().Totals.Confirmed > 0 })
	for i := range 8 {
		shop.Restock(-1).Is("200")
		shop.Restock(-1_000_000).Is("stock_in_use")
		shop.Admin.Do("POST /v1/sales/kicks/items/none/stock", `{"delta": -1}`, "Idempotency-Key: k").
			Is("item_not_found")
		shop.Admin.Do("DELETE /v1/sales/kicks/items/shoe", "").Is("stock_in_use")
		shop.SetStock(900_000 >> (i / 2)).Is("200") // the stock is halved after every two iterations
	}
}

func TestSettingAStockBelowWhatOrdersHoldLeavesAShortfall(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(10, rig.Window(600))
	var ids []sale.OrderID
	for i := range 7 {
		ids = append(ids, shop.Order(fmt.Sprint("buyer-", i)).Is("202").Order().ID)
	}
	want := func(stock, shortfall, available int64) {
		t.Helper()
		item := shop.Sale().Items[0]
		rig.Equal(t, "stock, shortfall and available", [3]int64{item.Stock, item.Shortfall, item.Available},
			[3]int64{stock, shortfall, available})
	}
	for range 2 {
		shop.SetStock(3).Is("200").Has(`{"stock": 7, "shortfall": 4, "available": 0, "unpaid": 7}`)
	}
	shop.Order("late").Is("sold_out")
	shop.Restock(-1).Is("stock_in_use")
	shop.Admin.Get("/v1/sales/kicks/definition").Has(`{"items": [{"stock": 3}]}`)
	shop.Pay(ids[6], "a").Is("200").Has(`{"order": {"status": "confirmed"}}`)
	rig.Equal(t, "audit", shop.Audit(), "")

	shop.Act(ids[0], "cancel", "").Is("200")
	want(6, 3, 0)
	shop.Act(ids[1], "cancel", `{"restock": false}`).Is("200")
	want(5, 2, 0)
	shop.Restock(1).Is("200")
	want(5, 1, 0)
	shop.Act(ids[2], "cancel", "").Is("200")
	shop.Act(ids[3], "cancel", "").Is("200")
	want(4, 0, 1)
	shop.Order("late").Is("202")
	shop.SetStock(9).Is("200").Has(`{"stock": 9, "shortfall": 0, "available": 5}`)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAPoolsStockCanBeSetAndBadNumbersAreRefused(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(10, func(s *wire.NewSale) {
		s.Pools = []wire.NewPool{{Name: "van", Stock: 5}}
		s.Items[0].Pools = []string{"van"}
	})
	shop.Order("ann").Is("202")
	shop.Order("bob").Is("202")
	const van = "PUT /v1/sales/kicks/pools/van/stock"
	shop.Admin.Do(van, `{"stock": 1, "note": "counted"}`).Is("200").Has(`{"stock": 2, "shortfall": 1, "available": 0}`)
	shop.Order("cat").Is("sold_out")
	rig.Contains(t, shop.Admin.Get("/v1/sales/kicks/log").Body, "pool van: -4, to 1", "counted")

	for _, body := range []string{`{}`, `{"stock": -1}`, `{"stock": 1000000001}`, `{"stock": 1.5}`} {
		shop.Admin.Do(van, body).Is("invalid_request").Says("stock")
	}
	shop.Admin.Do("PUT /v1/sales/kicks/pools/none/stock", `{"stock": 1}`).Is("pool_not_found")
	shop.Admin.Do("PUT /v1/sales/kicks/items/none/stock", `{"stock": 1}`).Is("item_not_found")
	rig.Equal(t, "audit", shop.Audit(), "")
}
