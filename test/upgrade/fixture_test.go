// The tests in this package check that the current version works with the data written by each earlier release.
package upgrade_test

import (
	"encoding/csv"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/release"
	"doorbuster/test/rig"
)

// releasedStores loads the test data of an earlier release into a new database and a Redis. Doorbuster will connect to
// that database as a MySQL user that has only the documented privileges.
func releasedStores(t *testing.T, fixture release.Fixture) (*rig.Stores, release.Responses) {
	t.Parallel()
	stores := rig.StoresWith(t, rig.PrivateRedis(t).URL(), store.Single)
	rig.Check(t, fixture.LoadMySQL(t.Context(), stores.MySQLDSN))
	rig.Check(t, fixture.LoadRedis(t.Context(), stores.Redis))
	stores.LimitedUser()
	return stores, rig.Must(fixture.ReadResponses())(t)
}

// onEachRelease runs a test on the fixture of each release.
func onEachRelease(t *testing.T, test func(*testing.T, *rig.Stores, release.Responses)) {
	t.Parallel()
	for _, fixture := range []release.Fixture{release.Version1, release.Version2} {
		t.Run(string(fixture), func(t *testing.T) {
			stores, told := releasedStores(t, fixture)
			test(t, stores, told)
		})
	}
}

func slugsIn(t *testing.T, stores *rig.Stores, where string) (slugs []string) {
	rig.Check(t, stores.DB.SelectContext(t.Context(), &slugs, `SELECT slug FROM sales WHERE `+where))
	return slugs
}

// openWithoutWorker starts a door, and builds the gates by calling the admin API's repair endpoint. It starts no
// worker, because a worker could expire the unpaid orders in the test data. (Those orders become overdue two years
// after the test data was created.)
func openWithoutWorker(t *testing.T, stores *rig.Stores) *rig.Shop {
	shop := stores.Start(rig.NoWorker)
	slugs := slugsIn(t, stores, "TRUE")
	for _, repair := range rig.AtOnce(len(slugs), func(i int) rig.Reply {
		return shop.Admin.Do("POST /v1/sales/"+slugs[i]+"/repair", "")
	}) {
		repair.Is("200").Has(`{"ok": true, "problems": []}`)
	}
	return shop
}

func TestABuyerIsErasedFromAnOldReleasesRecords(t *testing.T) {
	onEachRelease(t, erasesABuyer)
}

func erasesABuyer(t *testing.T, stores *rig.Stores, _ release.Responses) {
	shop := openWithoutWorker(t, stores)
	const mentions = `SELECT COUNT(*) FROM journal JOIN sales ON id = sale_id
		WHERE slug = 'past' AND INSTR(body, 'ann')`
	rig.Equal(t, "the journal has the buyer", stores.Count(mentions) > 0, true)
	// Mark all sales as deleted, except the sale "past". The request below then finds only Ann's one order in that
	// sale.
	stores.Exec(`UPDATE sales SET deleted = 2 WHERE slug <> 'past'`)
	shop.Admin.Do("DELETE /v1/buyers/ann", "").Is("200").Has(`{"orders": 1}`)
	rig.Equal(t, "entries with the buyer", stores.Count(mentions), 0)
	shop.Admin.Get("/v1/sales/past/audit").Has(`{"problems": []}`)
}

func orderIn(t *testing.T, answer string) (o wire.Order) {
	rig.Check(t, json.Unmarshal([]byte(answer), &o))
	return o
}

// wantSameExport compares two CSV exports. It ignores the columns that were added after the old release.
func wantSameExport(t *testing.T, path, got, want string) {
	gotRows := rig.Must(csv.NewReader(strings.NewReader(got)).ReadAll())(t)
	wantRows := rig.Must(csv.NewReader(strings.NewReader(want)).ReadAll())(t)
	same := slices.EqualFunc(gotRows, wantRows, func(got, want []string) bool {
		return len(got) >= len(want) && slices.Equal(got[:len(want)], want)
	})
	if !same {
		t.Errorf("%s is\n%s\nwant\n%s", path, got, want)
	}
}

func TestEveryResponseMatchesTheOldRelease(t *testing.T) {
	onEachRelease(t, givesTheSameAnswers)
}

func givesTheSameAnswers(t *testing.T, stores *rig.Stores, told release.Responses) {
	shop := openWithoutWorker(t, stores)
	rig.Equal(t, "the fixture has answers", len(told.Door) > 20 && len(told.Admin) > 30, true)
	for path, answer := range told.Door {
		reply := shop.Backend.Get(path).Is("200")
		if strings.HasSuffix(path, "/draw/list") {
			rig.Equal(t, path, reply.Body, answer)
		} else {
			reply.Has(answer)
		}
	}
	for path, answer := range told.Admin {
		reply := shop.Admin.Get(path).Is("200")
		if strings.HasSuffix(path, ".csv") {
			wantSameExport(t, path, reply.Body, answer)
		} else {
			reply.Has(answer)
		}
	}
}

func TestOldIdempotencyKeysAndRulesStillApply(t *testing.T) {
	onEachRelease(t, keepsKeysAndRules)
}

func keepsKeysAndRules(t *testing.T, stores *rig.Stores, _ release.Responses) {
	shop := openWithoutWorker(t, stores)
	order := func(slug, key, body string) rig.Reply {
		return shop.Backend.Do("POST /v1/sales/"+slug+"/orders", body, "Idempotency-Key: "+key)
	}
	thrice := order("spring", "first", `{"buyer": "ann", "sku": "shoe", "quantity": 2}`).Is("200").Order().ID
	order("spring", "first", `{"buyer": "ann", "sku": "shoe"}`).Is("idempotency_key_reused")
	order("spring", "second", `{"buyer": "ann", "sku": "shoe"}`).Is("limit_reached")
	order("spring", "second", `{"buyer": "bot", "sku": "shoe"}`).Is("forbidden")
	order("spring", "second", `{"buyer": "ann", "sku": "lace"}`).Is("sale_paused")
	order("past", "first", `{"buyer": "ann", "sku": "shoe"}`).Is("200")
	order("past", "second", `{"buyer": "ann", "sku": "shoe"}`).Is("sale_ended")

	const restock = "POST /v1/sales/spring/items/gift/stock"
	shop.Admin.Do(restock, `{"delta": -1}`, "Idempotency-Key: first").Is("200").Has(`{"stock": 0}`)
	shop.Admin.Do(restock, `{"delta": 5}`, "Idempotency-Key: first").Is("idempotency_key_reused")

	shop.Pay(thrice, "ch_2").Is("200").Has(`{"order": {"version": 6}}`)
	shop.Act(thrice, "refunds", `{"reference": "ch_2"}`).Is("200").Has(`{"order": {"version": 7, "payments": [
		{"reference": "ch_1", "amount_minor": 26295, "status": "applied"},
		{"reference": "ch_2", "status": "refunded"}, {"reference": "ch_3", "status": "refunded"}]}}`)
	shop.Admin.Get("/v1/sales/spring/audit").Has(`{"ok": true}`)
}

func TestOldOrdersCanBeChangedAndPreventChangesToTheirItemsPools(t *testing.T) {
	onEachRelease(t, changesOrders)
}

func changesOrders(t *testing.T, stores *rig.Stores, _ release.Responses) {
	shop := openWithoutWorker(t, stores)
	const first = `{"buyer": "ann", "sku": "shoe", "quantity": 2}`
	o := shop.Backend.Order("spring", "first", first).Is("200").Order()
	shop.ChangeLines(o, "1 shoe").Is("200").Has(`{"quantity": 1}`)
	shop.Backend.Order("spring", "first", first).Is("200")

	shop.Admin.Do("POST /v1/sales/spring/pools", `{"name": "van", "stock": 1}`).Is("201")
	for _, item := range rig.Decode[wire.Sale](shop.Admin.Get("/v1/sales/spring")).Items {
		want := "200"
		const orders = `SELECT COUNT(*) FROM orders WHERE id LIKE 'spring.%' AND sku = ?`
		if shop.Count(orders, item.SKU)+shop.Count(strings.Replace(orders, "orders", "failures", 1), item.SKU) > 0 {
			want = "stock_in_use"
		}
		shop.Admin.Do("PATCH /v1/sales/spring/items/"+url.PathEscape(item.SKU), `{"pools": ["van"]}`).Is(want)
	}
	shop.Admin.Get("/v1/sales/spring/audit").Has(`{"problems": []}`)
}

// wantUpgraded checks that, after an upgrade:
//   - the queued orders from the test data are recorded,
//   - every audit passes, and
//   - the old release's gates and tasks are gone.
//
// The Doorbuster installation under test ("shop") must have a running worker.
func wantUpgraded(t *testing.T, shop *rig.Shop, told release.Responses) {
	rig.Equal(t, "queued orders in the fixture", len(told.Queued) >= 3, true)
	for where, answer := range told.Queued {
		want := orderIn(t, answer)
		got := shop.Await(want.ID, sale.Confirmed)
		want.Status, want.Version = sale.Confirmed, 2
		want.Lines = []wire.Line{{SKU: want.SKU, Quantity: want.Quantity, Price: *want.Price}}
		rig.HasJSON(t, rig.JSON(got), rig.JSON(want))
		t.Log("recorded the order that was in", where)
	}
	for _, slug := range slugsIn(t, shop.Stores, "TRUE") {
		rig.Eventually(t, slug+" has a gate", func() bool { return shop.Backend.Get("/v1/sales/"+slug).Status == 200 })
		shop.Admin.Get("/v1/sales/" + slug + "/audit").Has(`{"ok": true, "problems": []}`)
	}
	rig.Equal(t, "the old gates' orders", len(shop.Keys("doorbuster:{", ":*}:orders")), 0)
	rig.Equal(t, "old gates", shop.Count(`SELECT COUNT(*) FROM old_gates`), 0)
	rig.Eventually(t, "the old tasks and the receipts are gone", func() bool {
		return len(shop.Keys("asynq:{orders-", "}:t:*")) == 0 && shop.Count(`SELECT COUNT(*) FROM receipts`) == 0
	})
}

func TestOldQueuedOrdersAreRecordedAndWebhookDeliveryContinues(t *testing.T) {
	onEachRelease(t, recordsAndDelivers)
}

func recordsAndDelivers(t *testing.T, stores *rig.Stores, told release.Responses) {
	receiver := rig.NewReceiver(t)
	shop := stores.Start(receiver.Option)
	wantUpgraded(t, shop, told)

	idsOf := func(events []wire.Event) []string {
		return wire.Each(events, func(e wire.Event) string { return e.ID })
	}
	var all []string
	for _, slug := range slugsIn(t, stores, "rehearsal = 0") {
		feed := rig.Decode[wire.Events](shop.Backend.Get("/v1/sales/" + slug + "/events?limit=1000"))
		all = append(all, idsOf(feed.Events)...)
	}
	due := rig.Missing(all, told.Delivered)
	rig.Equal(t, "the cursor is in the middle", len(due) > 10 && len(due) < len(all), true)
	rig.Eventually(t, "the remaining events are delivered", func() bool {
		return len(rig.Missing(due, idsOf(receiver.Events()))) == 0
	})
	rig.Equal(t, "events that were not sent again", len(rig.Missing(told.Delivered, idsOf(receiver.Events()))),
		len(told.Delivered))
}

func TestAnUpgradeThatIsKilledAtAnyStepRunsAgain(t *testing.T) {
	t.Parallel()
	for step, fixture := range map[string]release.Fixture{
		"RENAME COLUMN payments":            release.Version1,
		"ALTER TABLE rehearsal_orders":      release.Version1,
		"REPLACE INTO old_gates":            release.Version1,
		"INSERT INTO doorbuster_migrations": release.Version1,
		"INSERT INTO orders":                release.Version1,
		"DELETE FROM old_gates":             release.Version1,
		"UPDATE sales SET delivered":        release.Version2,
		"UPDATE sales SET serve_at_ms":      release.Version2,
		"INSERT INTO pulses":                release.Version2,
		"ADD problem":                       release.Version2,
		"REPLACE INTO receipts":             release.Version2,
	} {
		t.Run(step, func(t *testing.T) {
			stores, told := releasedStores(t, fixture)
			link, viaLink := stores.MySQLLink()
			trap := link.DropRequest(step)
			first := stores.Launch("worker", viaLink)
			rig.AwaitFault(t, trap)
			first.Kill()
			wantUpgraded(t, stores.Start(), told)
		})
	}
}

func TestAnOpenTransactionDelaysTheUpgradeWithoutStoppingTheOldRelease(t *testing.T) {
	stores, told := releasedStores(t, release.Version2)
	analyst := rig.Must(stores.DB.BeginTx(t.Context(), nil))(t)
	defer analyst.Rollback()
	rig.Must(analyst.ExecContext(t.Context(), `SELECT COUNT(*) FROM sales`))(t)

	p := stores.Launch("serve")
	p.AwaitOutput("Lock wait timeout")
	rig.Equal(t, "the schema's version", stores.Count(`SELECT MAX(version_id) FROM doorbuster_migrations`), 2)
	rig.Check(t, analyst.Commit())
	rig.Check(t, p.Ready(t.Context()))
	wantUpgraded(t, p.Shop, told)
}

func TestOldWaitingListsAndDrawsContinue(t *testing.T) {
	stores, told := releasedStores(t, release.Version2)
	shop := stores.Start()
	wantUpgraded(t, shop, told)
	entry := func(slug, buyer string) sale.OrderID { return sale.NewOrderID(slug, buyer, "first") }

	shop.Act(entry("waitlist", "served"), "cancel", "").Is("200")
	shop.Await(entry("waitlist", "ann"), sale.Unpaid)
	shop.Poll(entry("waitlist", "blocked")).Has(`{"status": "waiting"}`)

	rig.Must(client.VerifyDraw(t.Context(), shop.Anyone.URL+"/v1/sales/drawn"))(t)
	shop.Admin.Do("PATCH /v1/sales/undrawn", rig.DrawNow).Is("200")
	rig.Eventually(t, "the draw that was still to come is made", func() bool {
		return shop.Count(`SELECT unpaid FROM sales WHERE slug = 'undrawn'`) == 1
	})
	drawn := rig.Must(client.VerifyDraw(t.Context(), shop.Anyone.URL+"/v1/sales/undrawn"))(t)
	rig.Equal(t, "lots", len(drawn.List), 4)
	rig.Contains(t, told.Door["/v1/sales/undrawn/draw"], drawn.Commitment)
	rig.Equal(t, "the erased buyer is back", strings.Contains(shop.DumpDatabase()+shop.DumpRedis(), "forget me"), false)
}

func TestAnOldGateIsKeptWhileItHasAReservationThatCannotBeRead(t *testing.T) {
	stores, told := releasedStores(t, release.Version1)
	orders := stores.Keys("doorbuster:{", ":busy}:orders")[0]
	key := orderIn(t, told.Queued["a gate alone"]).ID.Key()
	record := rig.Must(stores.Redis.HGet(t.Context(), orders, key).Result())(t)
	rig.Check(t, stores.Redis.HSet(t.Context(), orders, key, "garbled").Err())
	stores.Connect()
	rig.Equal(t, "old gates", stores.Count(`SELECT COUNT(*) FROM old_gates`), 1)

	rig.Check(t, stores.Redis.HSet(t.Context(), orders, key, record).Err())
	wantUpgraded(t, stores.Start(), told)
}
