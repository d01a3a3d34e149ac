package admin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

const kicks = "/v1/sales/kicks"

func TestASaleThatHasHadNoOrderIsDeletedAndItsSlugIsFree(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5, rig.Hall(3), rig.DrawIn(time.Minute))
	shop.Anyone.Get(kicks).Is("200")
	shop.Admin.Do("DELETE "+kicks, "").Is("204")
	shop.Anyone.Get(kicks).Is("sale_not_found")
	shop.OrderBasket("ann", "1 adult").Is("sale_not_found")
	rig.Equal(t, "deleted rows remain", strings.Contains(shop.DumpDatabase(), "adult"), false)

	shop.Open(1)
	// No worker is running, so this order is only in Redis and in a receipt, and not yet in the table of orders.
	id := shop.Order("ann").Is("202").Order().ID
	shop.Admin.Do("DELETE "+kicks, "").Is("wrong_status").Says("has had orders")
	shop.Admin.Do("DELETE "+kicks+"?confirm=kicks", "").Is("wrong_status").Says("closed")
	shop.Poll(id).Has(`{"status": "confirmed"}`)
	shop.Order("bob").Is("sold_out")
}

func TestAClosedSaleIsDeletedOnlyWithoutDueRefundsOrUndeliveredEvents(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	shop := rig.NewShop(t, receiver.Option)
	shop.Open(5)
	shop.Open(5, rig.Named("other"))
	other := shop.Recorded(shop.OrderFrom("other", "bob"))
	o := shop.Buy("the-only-buyer")
	shop.Pay(o.ID, "first").Is("200")
	shop.Pay(o.ID, "twice").Is("200")
	rig.Eventually(t, "the webhook has received all 4 events", func() bool { return len(receiver.Events()) == 4 })
	shop.EndAndClose()
	const confirmed = "DELETE " + kicks + "?confirm=kicks"
	shop.Admin.Do(confirmed, "").Is("wrong_status").Says("refunds due")
	receiver.Status.Store(500)
	shop.Act(o.ID, "refunds", `{"reference": "twice"}`).Is("200")
	shop.Admin.Do(confirmed, "").Is("wrong_status").Says("webhook")
	receiver.Status.Store(200)
	rig.Eventually(t, "only the parameter confirm is missing", func() bool {
		return strings.Contains(shop.Admin.Do("DELETE "+kicks, "").Is("wrong_status").Body, "confirm")
	})
	shop.Admin.Do("DELETE "+kicks+"?confirm=other", "").Is("invalid_request")

	// Renaming this table makes the deletion fail halfway.
	shop.Exec(`ALTER TABLE failures RENAME TO failures_away`)
	shop.Admin.Do(confirmed, "").Is("unavailable")
	shop.Exec(`ALTER TABLE failures_away RENAME TO failures`)
	shop.Admin.Do(confirmed, "").Is("204")
	rig.Equal(t, "deleted rows remain", strings.Contains(shop.DumpDatabase(), "the-only-buyer"), false)
	shop.Admin.Get("/v1/sales").Has(`{"sales": [{"slug": "other"}]}`)
	shop.Poll(o.ID).Is("order_not_found")
	shop.Poll(other.ID).Is("200")
	shop.Admin.Do("POST /v1/sales", rig.JSON(rig.NewSale(5))).Is("sale_exists").Says("deleted")
}

func TestItemsAndPoolsThatAreNotInUseAreRemoved(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5, rig.Hall(3))
	shop.OrderBasket("ann", "1 programme").Is("202")
	remove := func(path string) rig.Reply { return shop.Admin.Do("DELETE "+kicks+path, "") }
	remove("/items/programme").Is("stock_in_use")
	remove("/items/adult").Is("204")
	remove("/items/adult").Is("item_not_found")
	remove("/pools/hall").Is("stock_in_use").Says("child")
	remove("/items/child").Is("204")
	remove("/pools/hall").Is("204")
	shop.OrderBasket("bob", "1 adult").Is("item_not_found")
	shop.Admin.Do("POST "+kicks+"/items", `{"sku": "adult", "price_minor": 1, "stock": 1}`).Is("201")
	const left = `{"items": [{"sku": "programme"}, {"sku": "adult", "price_minor": 1}], "pools": null}`
	shop.Anyone.Get(kicks).Has(left)
	rig.Equal(t, "audit", shop.Audit(), "")

	// A repair rebuilds the gate from the journal. The deleted items and the deleted pool must still be absent
	// afterwards.
	shop.Admin.Do("POST "+kicks+"/repair", "").Has(`{"problems": []}`)
	shop.Admin.Get(kicks + "/definition").Has(left)
	shop.OrderBasket("bob", "1 adult").Is("202")
	shop.Admin.Do("DELETE /v1/sales/"+shop.Open(1, rig.Named("lone")).Slug+"/items/shoe", "").Is("stock_in_use")
}

func TestErasingABuyerLeavesNoPersonalDataAndPassesTheAudit(t *testing.T) {
	t.Parallel()
	const buyer, street, moved = "erika@example.org", "12 Heidestrasse", "3 Neue Gasse"
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(2, rig.Limit(3), rig.DrawIn(time.Minute))
	shop.Open(2, rig.Named("another"))
	shop.Open(2, rig.Named("blocking"))
	var ids []sale.OrderID
	for key := range 3 {
		order := wire.NewOrder{Buyer: new(buyer), SKU: "shoe", Metadata: wire.Texts{"street": new(street)}}
		ids = append(ids, shop.OrderWith(fmt.Sprint(key), order).Is("202").Order().ID)
	}
	second := shop.OrderFrom("another", buyer).Is("202").Order()
	queue := shop.Connect().Queue.Name
	rig.Eventually(t, "a task is archived", func() bool {
		n, _ := asynq.NewInspectorFromRedisClient(shop.Redis).ArchiveAllPendingTasks(queue)
		return n > 0
	})
	const erase = "DELETE /v1/buyers/" + buyer
	shop.Admin.Do(erase, "").Is("buyer_in_use")

	shop = shop.Start()
	bob := shop.Recorded(shop.Backend.Order(rig.Slug, "k", `{"buyer": "bob", "sku": "shoe", "metadata": {"a": "b"}}`))
	shop.Change(rig.DrawNow).Is("200")
	drawn := shop.AwaitDraw()
	rig.Eventually(t, "both units are sold", func() bool { return shop.Sale().Totals.Confirmed == 2 })
	shop.Pay(ids[0], "ch").Is("200")
	shop.Backend.Do("PATCH /v1/orders/"+string(ids[0]), `{"metadata": {"street": "`+moved+`"}}`).Is("200")
	cancellation := wire.Cancellations{IDs: []string{string(ids[2])}, Note: buyer + " has asked"}
	shop.Admin.Do("POST "+kicks+"/cancellations", rig.JSON(cancellation)).Is("200")
	shop.Await(second.ID, sale.Confirmed)
	writeOff := fmt.Sprintf(`{"buyers": [%q], "note": %[1]q, "restock": false, "even_if_confirmed": true}`, buyer)
	shop.Admin.Do("POST /v1/sales/another/cancellations", writeOff).Is("200").Has(`{"units": 1}`)
	for _, slug := range []string{rig.Slug, "blocking"} {
		shop.Admin.Do("PUT /v1/sales/"+slug+"/blocked/"+buyer, "").Is("204")
	}
	shop.EndAndClose()
	shop.Admin.Do(erase, "").Is("buyer_in_use").Says("another")
	shop.Poll(ids[0]).Has(`{"buyer": "` + buyer + `"}`)
	for _, slug := range []string{"another", "blocking"} {
		shop.Admin.Do("PATCH /v1/sales/"+slug, `{"ends_at": "2020-01-01T00:00:00Z"}`).Is("200")
	}
	rig.Eventually(t, "all sales closed", func() bool { return shop.Count(`SELECT SUM(closed) FROM sales`) == 3 })
	// The next request puts the buyer's orders into the cache. The test can then check that erasing the buyer also
	// clears the cache.
	shop.Backend.Get(kicks + "/orders?buyer=" + buyer).Is("200")
	totals, events := shop.Sale().Totals, len(shop.Events())

	// Renaming this table makes the erase request fail halfway. The request handles one sale at a time. It erases
	// the buyer from some sales, and then fails when it needs the missing table.
	shop.Exec(`ALTER TABLE failures RENAME TO failures_away`)
	shop.Admin.Do(erase, "").Is("unavailable")
	shop.Exec(`ALTER TABLE failures_away RENAME TO failures`)
	shop.Admin.Do(erase, "").Is("200").Has(`{"orders": 3}`)
	shop.Admin.Do(erase, "").Is("200").Has(`{"orders": 0}`)

	dump := shop.DumpDatabase() + shop.DumpRedis()
	rig.Contains(t, dump, "bob")
	for _, trace := range []string{"erika", street, moved} {
		rig.Equal(t, trace+" is left", strings.Contains(dump, trace), false)
	}
	shop.Poll(ids[0]).Has(`{"metadata": null, "payments": [{"reference": "ch"}]}`)
	shop.Poll(bob.ID).Has(`{"buyer": "bob", "metadata": {"a": "b"}}`)
	rig.Equal(t, "totals", shop.Sale().Totals, totals)
	rig.Equal(t, "events", len(shop.Events()), events)
	rig.Same(t, "the draw", shop.AwaitDraw(), drawn)
	for _, slug := range []string{rig.Slug, "another", "blocking"} {
		shop.Admin.Get("/v1/sales/" + slug + "/audit").Has(`{"problems": []}`)
	}
}
