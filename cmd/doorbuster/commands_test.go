package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hibiken/asynq"

	"doorbuster/internal/wire"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestASaleIsRunFromStartToEndOnTheCommandLine(t *testing.T) {
	term := newTerminal(t)
	drop := rig.NewSale(5, rig.Window(600))
	drop.Title = "Drop\u202e"
	term.write("sale.json", rig.JSON(drop))
	term.write("items.csv", "sku;price;stock\nsock;4,99;7\n")
	term.write("bad.csv", "sku;price;stock\nsock;1,299;7\nlace;1;\n")
	term.run("sale create sale.json --items bad.csv", exitUsage,
		"bad.csv, line 2", "bad.csv, line 3", "nothing was created")
	term.run("sale create sale.json --items items.csv --dry-run", 0, "4.99 EUR", "2 items and 12 units")
	rig.HasJSON(t, term.run("sale list --json", 0), `{"sales": []}`)
	term.run("sale create sale.json --items items.csv", 0, "kicks is open, with 2 items")
	term.run("sale create sale.json", exitFailed, "sale_exists")
	term.run("sale list", 0, `"Drop\u202e"`)

	token := strings.TrimSpace(term.run("token bot", 0))
	bot := rig.Caller{T: t, URL: term.Backend.URL, Bearer: token}
	id := bot.Do("POST /v1/sales/kicks/orders", `{"sku": "shoe"}`, "Idempotency-Key: k").Order().ID
	term.Pay(id, "ch_1").Is("200")
	term.Buy("bot")
	term.run("sale pause kicks", 0, "paused")
	term.run("sale resume kicks", 0, "open")
	term.run("sale pause kicks --sku sock", 0, "is paused")
	for range 2 {
		term.run("sale restock kicks shoe 50 --key box", 0, "stock of 55")
	}
	term.run("sale restock kicks shoe 54 --remove", exitFailed, "stock_in_use")
	term.run("sale show kicks", 0, "1 unpaid, 1 confirmed", "Takings           100.00 EUR", "sock (paused)")

	term.run("sale block kicks bot", 0)
	term.Order("bot").Is("forbidden")
	term.run("sale unblock kicks bot", 0, "nobody")
	term.run("order cancel --sale kicks", exitUsage)
	term.run("order cancel --sale kicks --buyer bot --dry-run", 0, "Would cancel 1 of 2")
	term.run("order cancel --sale kicks --buyer bot", exitFailed, "Cancelled 1 of 2", "--even-if-confirmed")
	term.run("order cancel "+string(id)+" --even-if-confirmed --no-restock --note bots", 0,
		"Amount to refund: 100.00 EUR")
	term.run("order find --reference ch_1", 0, string(id), "cancelled")
	term.run("order find --buyer nobody", exitFailed, "no order")
	term.run("order show "+string(id), 0, "ch_1: 100.00 EUR, refund_due", "by operator robin", "bots")

	term.run("sale end kicks", 0, "kicks is ended")
	term.run("sale export kicks payments", 0, "kicks-payments.csv")
	payments := rig.Must(os.ReadFile(filepath.Join(term.dir, "kicks-payments.csv")))(t)
	rig.Contains(t, string(payments), "ch_1,10000,EUR,refund_due")
	term.Exec(`ALTER TABLE orders RENAME TO orders_away`)
	term.run("sale export kicks -o broken.csv", exitUnreachable)
	left := rig.Must(filepath.Glob(filepath.Join(term.dir, "*broken*")))(t)
	rig.Equal(t, "files left behind by the failed export", len(left), 0)
}

func TestAFailurePrintsOneLineAndSetsTheExitCode(t *testing.T) {
	term := newTerminal(t)
	term.Open(1)
	for line, code := range map[string]int{
		"DOORBUSTER_ADMIN_KEY=wrong sale list":                            exitKey,
		"DOORBUSTER_ADMIN_URL=" + term.Backend.URL + " sale list":         exitKey,
		"DOORBUSTER_ADMIN_KEY=" + servers.ViewerKey + " sale pause kicks": exitKey,
		"DOORBUSTER_API_KEY=wrong rehearse":                               exitKey,
		"DOORBUSTER_JWT_SECRET=wrong rehearse":                            exitKey,

		"DOORBUSTER_ADMIN_URL=" + servers.FreeAddress() + " sale list": exitUnreachable,
		"DOORBUSTER_URL=http://" + servers.FreeAddress() + " rehearse": exitUnreachable,

		"sale pause kicks --sku=":          exitUsage,
		"sale frobnicate":                  exitUsage,
		"DOORBUSTER_JWT_SECRET= token ann": exitUsage,

		"sale show nothing": exitFailed,
	} {
		output := term.run(line, code, "doorbuster: ")
		rig.Equal(t, line+": lines", strings.Count(output, "\n"), 1)
	}
	rig.Equal(t, "sales", term.Count(`SELECT COUNT(*) FROM sales`), 1)
}

func TestTheAuditFailsOnAProblemAndRepairsAGate(t *testing.T) {
	term := newTerminal(t)
	term.Open(5)
	term.Buy("ann")
	term.run("audit", 0, "kicks: ok")
	rig.Check(t, term.Redis.Del(t.Context(), term.Key("buyers")).Err())
	term.run("audit", exitFailed, `buyer "ann"`)
	term.run("audit --repair", 0, "before the repair", "kicks: ok")
	term.Exec(`UPDATE items SET confirmed = 0`)
	output := term.run("audit kicks --repair --json", exitFailed)
	results, errorMessage, _ := strings.Cut(output, "\ndoorbuster: ")
	rig.HasJSON(t, results, `[{"ok": false}]`)
	rig.Contains(t, errorMessage, "problems")
}

func TestARehearsalLeavesNoTrace(t *testing.T) {
	receiver := rig.NewReceiver(t)
	term := newTerminal(t, receiver.Option)
	term.Open(1, func(s *wire.NewSale) {
		s.Slug = "running"
		s.Rehearsal = true
	})
	accepted := term.Buyer("ann").Do("POST /v1/sales/running/orders", `{"sku": "shoe"}`, "Idempotency-Key: k")
	term.Await(accepted.Order().ID, "confirmed")
	for _, caller := range []rig.Caller{term.Admin, term.Backend} {
		caller.Get("/v1/sales").Is("200").Has(`{"sales": []}`)
	}
	term.Admin.Get("/v1/orders?buyer=ann").Is("200").Has(`{"orders": []}`)
	rig.Equal(t, "the shop's orders", term.Count(`SELECT COUNT(*) FROM orders`), 0)
	term.Admin.Do("PATCH /v1/sales/running", `{"ends_at": "2020-01-01T00:00:00Z"}`).Is("200")
	rig.Eventually(t, "a worker deletes the abandoned rehearsal", func() bool {
		return term.Count(`SELECT COUNT(*) FROM sales`) == 0
	})

	term.run("rehearse --buyers 300 --units 50 --items 3 --connections 16 --window 8s", 0,
		"300: 50 ordered, 250 refused", "40 confirmed, 10 expired", "sold out after", "p99", "Audit             ok")
	tables := []string{"sales", "items", "orders", "rehearsal_orders", "journal", "payment_references", "deliveries"}
	for _, table := range tables {
		rig.Equal(t, table, term.Count(`SELECT COUNT(*) FROM `+table), 0)
	}
	rig.Equal(t, "keys", len(term.Keys("doorbuster:{", ":rehearsal*}:[^r]*")), 0)
	rig.Equal(t, "webhooks", receiver.Requests.Load(), 0)
}

// singleSpaced replaces each run of spaces and line breaks with one space, so that tests do not depend on column
// widths.
func singleSpaced(report string) string {
	return strings.Join(strings.Fields(report), " ")
}

func TestTheDoctorSaysWhatIsWrongAndWhatToDo(t *testing.T) {
	rig.NeedServers(t)
	term := newTerminal(t)
	redis := rig.PrivateRedis(t, "--maxmemory", "50mb")
	receiver := rig.NewReceiver(t)
	stores := rig.StoresWith(t, redis.URL(), store.Single)
	direct := "DOORBUSTER_MYSQL_DSN=" + stores.MySQLDSN + " DOORBUSTER_REDIS_URL=" + redis.URL() + " "
	term.run(direct+"doctor", exitFailed, "creates the tables")

	receiver.Status.Store(500)
	shop := stores.Start(receiver.Option)
	shop.Open(1_000_000)
	shop.Buy("ann")
	rig.Eventually(t, "the receiver has refused", func() bool { return receiver.Requests.Load() > 0 })
	shop.Stop()
	stores.Exec(`UPDATE journal SET at = at - INTERVAL 1 HOUR`)
	rig.Check(t, asynq.NewInspectorFromRedisClient(stores.Redis).PauseQueue(stores.Connect().Queue.Name))
	rig.Check(t, redis.Client.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
	rig.Contains(t, singleSpaced(term.run(direct+"doctor", exitFailed)),
		"ok MySQL version",
		"ok Redis clock",
		"fail MySQL durability",
		"fail Redis eviction",
		"→ Set maxmemory-policy to noeviction",
		"warn Redis persistence",
		"fail workers the number of running workers is 0",
		"fail queue the task queue is paused",
		"warn webhook",
		"warn Redis memory 999999 units",
	)

	redis.Kill()
	term.run(direct+"doctor", exitFailed, "Check DOORBUSTER_REDIS_URL")
	throughAdmin := singleSpaced(term.run("doctor", exitFailed))
	rig.Contains(t, throughAdmin,
		"ok workers the number of running workers is 1", "ok queue the task queue is running", "warn webhook no worker")
}

func TestTheExampleConcertIsRunFromTheCommandLine(t *testing.T) {
	term := newTerminal(t)
	term.write("concert.yml", string(rig.Must(os.ReadFile("../../examples/concert.yml"))(t)))
	term.run("sale create concert.yml --dry-run", 0, "5 items and 2 pools", "adult-front, child-front")
	term.run("sale create concert.yml", 0, "gig is open")
	const family = `{"lines": [{"sku": "adult-front", "quantity": 2}, {"sku": "child-front"}], "metadata": {"a": "b"}}`
	id := term.Recorded(term.Buyer("ann").Order("gig", "k", family)).ID
	term.run("sale restock gig front 10 --pool", 0, "front has a stock of 50, with 47 available")
	term.run("sale restock gig yard 10 --pool", exitFailed, "pool_not_found")
	term.run("sale show gig", 0, "hall   500    497")
	term.run("order find --buyer ann", 0, "2 × adult-front, 1 × child-front")
	term.run("order show "+string(id), 0, "210.00 EUR in total", `{"a":"b"}`)
	term.run("order cancel --sale gig --sku child-front --dry-run", 0,
		"3 units", "1 of those orders also contain other items")
	term.run("sale export gig lines -o -", 0, "ann,child-front,1,unpaid,3000")
	term.run("sale set-stock gig front 20 --pool", 0, "front has a stock of 20, with 17 available")
	term.run("sale set-stock gig adult-front 1", 0, "with 0 available", "a shortfall of 1")
}

func TestASaleIsEditedCopiedAndDeletedFromTheCommandLine(t *testing.T) {
	term := newTerminal(t)
	term.Open(5, func(s *wire.NewSale) {
		s.StartsAt, s.DrawAt, s.EndsAt = "2031-03-01T10:00:00Z", "2031-03-01T12:00:00Z", "2031-03-02T10:00:00Z"
		s.LimitPerBuyer = 1
	})
	term.run("sale edit kicks", exitUsage, "at least one setting to change")
	term.run("sale edit kicks --price 5", exitUsage, "need --sku")
	term.run("sale edit kicks --ends-at tomorrow", exitUsage, "ends_at must be a time")
	term.run("sale edit kicks --sku shoe --price 1,299", exitUsage, "ambiguous")
	term.run("sale edit kicks --sku shoe --price 129,90", 0, "129.90 EUR")
	term.run("sale edit kicks --title Spring --payment-window 10m --show-stock", 0, "Spring (kicks)")
	term.run("sale pause kicks", 0)
	term.run("sale show kicks", 0, "scheduled, and paused")

	term.run("sale copy kicks summer --starts-at 2031-06-01T11:00:00+02:00", 0, "summer is scheduled")
	term.Admin.Get("/v1/sales/summer").Has(`{"title": "Spring", "draw_at": "2031-06-01T11:00:00.000Z", "paused": false,
		"ends_at": "2031-06-02T09:00:00.000Z", "payment_window_seconds": 600, "show_stock": true,
		"items": [{"price_minor": 12990, "stock": 5}]}`)
	term.run("sale edit summer --draw-at= --no-waiting-list", 0)
	term.Admin.Get("/v1/sales/summer").Has(`{"draw_at": null, "waiting_list": false}`)
	term.run("sale delete summer", 0, "summer was deleted")
	term.run("sale delete summer", exitFailed, "sale_not_found")
	term.run("buyer erase ann", 0, "Orders that were anonymised: 0")
	term.WipeRedis()
	term.run("sale show kicks", 0, "cannot accept orders", "an unknown number queued")
}
