package admin_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

const cancellations = "POST /v1/sales/kicks/cancellations"

func TestABlockSurvivesRedisDataLossAndAllowsReplays(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	order := wire.NewOrder{Buyer: new("a/bot"), SKU: "shoe"}
	shop.Await(shop.OrderWith("k", order).Order().ID, sale.Confirmed)
	const blocked = "/v1/sales/kicks/blocked/a%2Fbot"
	for range 2 {
		shop.Admin.Do("PUT "+blocked, "").Is("204")
	}
	shop.Admin.Get("/v1/sales/kicks/blocked").Is("200").Has(`{"buyers": ["a/bot"]}`)
	shop.WipeRedis()
	shop.AwaitGateOpen()
	shop.Order("a/bot").Is("forbidden")
	shop.OrderWith("k", order).Is("200")
	shop.Order("ann").Is("202")
	shop.Admin.Do("DELETE "+blocked, "").Is("204")
	shop.Order("a/bot").Is("202")
}

func TestBulkCancellationMatchesItsDryRun(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(400, rig.Window(600))
	rig.AtOnce(300, func(i int) rig.Reply { return shop.Order(fmt.Sprint("bot-", i%3)) })
	paid := shop.Order("bot-0").Order().ID
	kept := shop.Order("ann").Order().ID
	shop.Pay(paid, "a").Is("200")

	const bots = `"buyers": ["bot-0", "bot-1", "bot-2", "nobody"], "note": "bots"`
	const outcome = `{
		"matched": 301, "cancelled": 300, "skipped": 1, "unmatched": ["nobody"],
		"units": 300, "refund_due_minor": 0
	}`
	shop.Admin.Do(cancellations, `{`+bots+`, "dry_run": true}`).Is("200").Has(outcome)
	rig.Equal(t, "rows after the dry run", shop.Count(`SELECT COUNT(*) FROM orders`), 1)
	shop.Admin.Do(cancellations, `{`+bots+`}`).Is("200").Has(outcome)
	shop.Admin.Do(cancellations, `{`+bots+`}`).Is("200").Has(`{"cancelled": 0}`)
	rig.Equal(t, "available", shop.Available(), 398)
	log := rig.Decode[wire.Log](shop.Admin.Get("/v1/sales/kicks/log").Is("200")).Log
	newest := log[0]
	want := wire.Step{At: newest.At, Type: sale.OrderCancelled, By: "operator", Detail: "300 orders", Note: "bots"}
	rig.Equal(t, "the log's newest step", newest, want)

	writeOff := `{"ids": ["` + string(paid) + `"], "even_if_confirmed": true, "restock": false}`
	shop.Admin.Do(cancellations, writeOff).Is("200").Has(`{"refund_due_minor": 10000}`)
	shop.Poll(kept).Is("200").Has(`{"status": "queued"}`)
	shop.Admin.Do(cancellations, `{"sku": "shoe"}`).Is("200").Has(`{"matched": 302, "cancelled": 1}`)
	item := wire.Item{SKU: "shoe", Name: "shoe", Price: 10000, Stock: 399, Available: 399}
	rig.Same(t, "item", shop.Start().AwaitEmptyBacklog().Items[0], item)
	rig.Equal(t, "audit", shop.Audit(), "")

	for _, body := range []string{
		`{}`,
		`{"sku": "shoe", "buyers": []}`,
		`{"ids": ["nonsense"]}`,
		`{"buyers": [""]}`,
		`{"buyers": ["ann"], "sku": ""}`,
	} {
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
	inOther := shop.Buyer("ann &").Do("POST /v1/sales/other/orders", `{"sku": "shoe"}`, "Idempotency-Key: k")
	queued := inOther.Order().ID
	shop.Admin.Do(cancellations, `{"buyers": ["ann &"], "even_if_confirmed": true, "note": "asked to"}`).Is("200")

	wantFound := func(field, text string, want ...sale.OrderID) {
		t.Helper()
		found := rig.Decode[wire.Orders](shop.Admin.Get("/v1/orders?" + field + "=" + url.QueryEscape(text))).Orders
		got := wire.Each(found, func(o wire.Order) sale.OrderID { return o.ID })
		if !slices.Equal(got, want) {
			t.Errorf("by %s %q: got %v, want %v", field, text, got, want)
		}
	}
	wantFound("buyer", "ann &", queued, id)
	wantFound("reference", "ch 1", id)
	wantFound("buyer", "Ann &") // the search is case-sensitive, so this finds no orders
	shop.Admin.Get("/v1/orders").Is("invalid_request")

	detailed := shop.Admin.Get("/v1/orders/" + string(id)).Has(`{"history": [
		{"type": "order.unpaid", "by": "worker", "note": null},
		{"type": "order.confirmed", "by": "backend", "note": null},
		{"type": "order.cancelled", "by": "operator", "note": "asked to"},
		{"type": "payment.refund_due", "by": "operator", "note": "asked to"}
	]}`)
	rig.Equal(t, "id", rig.Decode[wire.History](detailed).ID, id)
	shop.Admin.Get("/v1/orders/" + string(queued)).Is("200").Has(`{"status": "queued", "history": []}`)
}

func TestTheViewerReadsEverythingAndChangesNothing(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	shop.Buy("ann")
	viewer := rig.Caller{T: t, URL: shop.Admin.URL, Bearer: servers.ViewerKey}
	for _, path := range []string{
		"/",
		"/metrics",
		"/queues/",
		"/queues/api/servers",
		"/v1/sales",
		"/v1/sales/kicks/audit",
		"/v1/sales/kicks/orders.csv",
		"/v1/orders?buyer=ann",
		"/v1/doctor",
	} {
		viewer.Get(path).Is("200")
	}
	for _, route := range []string{
		"POST /v1/sales",
		"PATCH /v1/sales/kicks",
		"DELETE /v1/sales/kicks",
		"PUT /v1/sales/kicks/blocked/ann",
		cancellations,
		"POST /v1/sales/kicks/repair",
		"POST /queues/api/queues/" + shop.Connect().Queue.Name + ":pause",
		"GET /debug/pprof/heap",
	} {
		viewer.Do(route, `{"paused": true}`).Is("forbidden")
	}
	shop.Admin.Get("/debug/pprof/heap").Is("200")
	shop.Admin.Get("/debug/pprof/cmdline").Is("404")
	rig.Caller{T: t, URL: shop.Backend.URL, Bearer: servers.ViewerKey}.Get("/v1/sales").Is("unauthenticated")
}

func TestOrdersThatFailAsTheyAreCancelledAreNotCountedAsConfirmed(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5, rig.Window(600))
	for range 5 {
		shop.Order("ann").Is("202")
	}
	// Reduce the stock in the ledger from 5 units to 2, without asking the gate. The gate has already accepted 5 orders
	// of one unit each, so there is no stock for 3 of the orders. In production, a failover can cause such a shortage.
	waived := sale.Escrow{Waived: true}
	withdrawal := sale.AdjustStock{Key: "k", StockChange: sale.StockChange{SKU: "shoe", Delta: -3}}
	command := sale.WithEscrow{Command: withdrawal, Escrow: waived}
	rig.Must(shop.Connect().Store.Commands.Do(t.Context(), rig.Slug, command))(t)
	for _, body := range []string{
		`{"sku": "shoe", "restock": false, "dry_run": true}`,
		`{"sku": "shoe", "restock": false}`,
	} {
		shop.Admin.Do(cancellations, body).Is("200").Has(`{"cancelled": 2, "skipped": 0, "units": 2}`)
	}
}
