package admin_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

const cancellations = "POST /v1/sales/kicks/cancellations"

func TestABlockOutlivesRedisAndSparesReplays(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	order := wire.NewOrder{Buyer: new("a/bot"), SKU: "shoe"}
	shop.Await(shop.OrderWith("k", order).Order().ID, sale.Confirmed)
	const blocked = " /v1/sales/kicks/blocked/a%2Fbot"
	for range 2 {
		shop.Admin.Do("PUT"+blocked, "").Is("204")
	}
	shop.Admin.Get("/v1/sales/kicks/blocked").Is("200", `{"buyers":["a/bot"]}`)
	shop.WipeRedis()
	shop.Resumed()
	shop.Order("a/bot").Is("forbidden")
	shop.OrderWith("k", order).Is("200")
	shop.Order("ann").Is("202")
	shop.Admin.Do("DELETE"+blocked, "").Is("204")
	shop.Order("a/bot").Is("202")
}

func TestManyOrdersAreCancelledJustAsTheDryRunSaid(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(400, rig.Window(600))
	rig.AtOnce(300, func(i int) rig.Reply { return shop.Order(fmt.Sprint("bot-", i%3)) })
	paid, kept := shop.Order("bot-0").Order().ID, shop.Order("ann").Order().ID
	shop.Pay(paid, "a").Is("200")

	const bots = `"buyers": ["bot-0", "bot-1", "bot-2", "nobody"], "note": "bots"`
	const outcome = `"matched":301,"cancelled":300,"skipped":1,"units":300,"refund_due_minor":0,"unmatched":["nobody"]`
	shop.Admin.Do(cancellations, `{`+bots+`, "dry_run": true}`).Is("200", outcome)
	rig.Equal(t, "rows after the dry run", shop.Count(`SELECT COUNT(*) FROM orders`), 1)
	shop.Admin.Do(cancellations, `{`+bots+`}`).Is("200", outcome)
	shop.Admin.Do(cancellations, `{`+bots+`}`).Is("200", `"cancelled":0`)
	rig.Equal(t, "available", shop.Available(), 398)
	shop.Admin.Get("/v1/sales/kicks/log").Is("200", `"type":"order.cancelled","by":"operator","detail":"300 orders","note":"bots"`)

	shop.Admin.Do(cancellations, `{"ids": ["`+string(paid)+`"], "even_if_confirmed": true, "restock": false}`).Is("200", `"refund_due_minor":10000`)
	shop.Poll(kept).Is("200", `"queued"`)
	shop.Admin.Do(cancellations, `{"sku": "shoe"}`).Is("200", `"matched":302,"cancelled":1`)
	rig.Equal(t, "item", shop.Start().Drained().Items[0], wire.Item{SKU: "shoe", Name: "shoe", Price: 10000, Stock: 399, Available: 399})
	rig.Equal(t, "audit", shop.Audit(), "")

	for _, body := range []string{`{}`, `{"sku": "shoe", "buyers": []}`, `{"ids": ["nonsense"]}`, `{"buyers": [""]}`, `{"buyers": ["ann"], "sku": ""}`} {
		shop.Admin.Do(cancellations, body).Is("invalid_request")
	}
	shop.Admin.Do(cancellations, `{"sku": "shoo"}`).Is("item_not_found")
}

func TestSupportFindsOrdersInEverySaleWithTheirHistory(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5, rig.Window(600))
	shop.Open(5, func(s *wire.NewSale) { s.Slug = "other" })
	id := shop.Order("ann &").Order().ID
	shop.Pay(id, "ch 1").Is("200")
	shop.Pay(shop.Order("bob").Order().ID, "ch 2").Is("200")
	queued := shop.Buyer("ann &").Do("POST /v1/sales/other/orders", `{"sku": "shoe"}`, "Idempotency-Key: k").Order().ID
	shop.Admin.Do(cancellations, `{"buyers": ["ann &"], "even_if_confirmed": true, "note": "asked to"}`).Is("200")

	find := func(field, text string) string {
		found := rig.Decode[wire.Orders](shop.Admin.Get("/v1/orders?" + field + "=" + url.QueryEscape(text))).Orders
		return fmt.Sprint(wire.Each(found, func(o wire.Order) sale.OrderID { return o.ID }))
	}
	rig.Equal(t, "by buyer", find("buyer", "ann &"), fmt.Sprint([]sale.OrderID{queued, id}))
	rig.Equal(t, "by reference", find("reference", "ch 1"), fmt.Sprint([]sale.OrderID{id}))
	rig.Equal(t, "by another spelling", find("buyer", "Ann &"), "[]")
	shop.Admin.Get("/v1/orders").Is("invalid_request")

	history := rig.Decode[wire.History](shop.Admin.Get("/v1/orders/" + string(id))).History
	rig.Equal(t, "history", strings.Join(wire.Each(history, func(s wire.Step) string { return fmt.Sprint(s.Type, " ", s.By, " ", s.Note) }), "|"),
		"order.unpaid worker |order.confirmed backend |order.cancelled operator asked to|payment.refund_due operator asked to")
	shop.Admin.Get("/v1/orders/"+string(queued)).Is("200", `"status":"queued"`, `"history":[]`)
}

func TestTheViewerReadsEverythingAndChangesNothing(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	shop.Buy("ann")
	viewer := rig.Caller{T: t, URL: shop.Admin.URL, Bearer: servers.ViewerKey}
	for path := range strings.FieldsSeq("/ /metrics /queues/ /queues/api/servers /v1/sales /v1/sales/kicks/audit /v1/sales/kicks/orders.csv /v1/orders?buyer=ann /v1/doctor") {
		viewer.Get(path).Is("200")
	}
	for _, route := range []string{
		"POST /v1/sales", "PATCH /v1/sales/kicks", "DELETE /v1/sales/kicks", "PUT /v1/sales/kicks/blocked/ann", cancellations,
		"POST /v1/sales/kicks/repair", "POST /queues/api/queues/" + shop.Connect().Queue.Name + ":pause", "GET /debug/pprof/heap",
	} {
		viewer.Do(route, `{"paused": true}`).Is("forbidden")
	}
	shop.Admin.Get("/debug/pprof/heap").Is("200")
	shop.Admin.Get("/debug/pprof/cmdline").Is("404")
	shop.Admin.Do("DELETE /v1/sales/kicks", "").Is("wrong_status", "rehearsal")
	rig.Caller{T: t, URL: shop.Backend.URL, Bearer: servers.ViewerKey}.Get("/v1/sales").Is("unauthenticated")
}
