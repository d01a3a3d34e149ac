package faults_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestAStuckSaleDelaysNoOtherSale(t *testing.T) {
	t.Parallel()
	for name, block := range map[string]func(*testing.T, *rig.Stores) (repair func()){
		"its row is locked": func(t *testing.T, stores *rig.Stores) func() {
			tx := rig.Must(stores.DB.BeginTx(t.Context(), nil))(t)
			rig.Must(tx.ExecContext(t.Context(), `UPDATE sales SET closed = closed WHERE slug = 'stuck'`))(t)
			return func() { rig.Check(t, tx.Rollback()) }
		},
		"its orders are refused": func(_ *testing.T, stores *rig.Stores) func() {
			return stores.FailOrdersOf("stuck", rig.Refusal)
		},
		"its trigger is broken": func(_ *testing.T, stores *rig.Stores) func() {
			return stores.FailOrdersOf("stuck", rig.MissingTable)
		},
	} {
		t.Run(name, func(t *testing.T) {
			stores := newStores(t)
			p := stores.Run("serve")
			p.Open(200, rig.Named("stuck"))
			p.Open(100, rig.Window(1))
			repair := block(t, stores)
			// Send the orders sequentially, so that each order gets its own task. Concurrent orders could share a task.
			for i := range 200 {
				p.OrderFrom("stuck", fmt.Sprint(i)).Is("202")
			}

			rig.MedianWithin(t, time.Second, "an order is recorded", func() { p.Buy("ann") })
			rig.MedianWithin(t, 4*time.Second, "an order expires", func() { p.Await(p.Buy("bob").ID, sale.Expired) })
			repair()
			rig.Eventually(t, "every order is recorded", func() bool {
				return stores.Count(`SELECT (SELECT COUNT(*) FROM orders) + (SELECT COUNT(*) FROM failures)`) == 210
			})
		})
	}
}

func TestAWebhookThatHangsOnOneSaleDelaysNoOtherSale(t *testing.T) {
	stores := newStores(t)
	var hung, delivered atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte(`"stuck-`)) {
			hung.Add(1)
			<-r.Context().Done()
			return
		}
		delivered.Add(1)
	}))
	t.Cleanup(receiver.Close)
	p := stores.Run("serve", "DOORBUSTER_WEBHOOK_URL="+receiver.URL, "DOORBUSTER_WEBHOOK_SECRET="+servers.WebhookSecret)
	p.Open(5)

	// An event of the sale rig.Slug must be delivered even while a webhook request for another sale hangs. Each
	// measurement creates a new sale, "stuck-N", whose request hangs. A sale from an earlier measurement cannot be
	// reused, because its request may have timed out.
	var stuck int64
	rig.MedianWithin(t, 2*time.Second, "an event is delivered", func() {
		stuck++
		slug := fmt.Sprint("stuck-", stuck)
		p.Open(1, rig.Named(slug))
		p.OrderFrom(slug, "ann").Is("202")
		rig.Eventually(t, "the stuck sale's webhook hangs", func() bool { return hung.Load() >= stuck })

		before := delivered.Load()
		p.Buy("bob")
		rig.Eventually(t, "the other sale's event arrives", func() bool { return delivered.Load() > before })
	})
}

func TestARowThatCausesAnyErrorDelaysNoOtherOrder(t *testing.T) {
	stores := newStores(t)
	door := stores.Start(rig.NoWorker)
	stores.Exec(`CREATE TABLE mailing (buyer VARCHAR(255)) CHARACTER SET utf8mb3`)
	stores.Exec(`CREATE TRIGGER mail AFTER INSERT ON orders FOR EACH ROW
		INSERT INTO mailing VALUES (CONVERT(NEW.buyer USING utf8mb4))`)
	door.Open(30)
	odd := door.Order("🙂").Order().ID
	for i := range 20 {
		door.Order(fmt.Sprint("buyer-", i)).Is("202")
	}
	stores.Start()
	rig.Equal(t, "reason", door.Await(odd, sale.Failed).Reason, sale.Rejected)
	rig.Equal(t, "available", door.AwaitEmptyBacklog().Items[0].Available, 10)
	rig.Equal(t, "rows that the trigger left", stores.Count(`SELECT COUNT(*) FROM mailing`), 20)
}

// The door must refuse the orders without querying the MySQL table "orders". To check this, the test locks that table,
// so any such query would block.
func TestOrdersForAClosedSaleAreRefusedWithoutOneQueryPerOrder(t *testing.T) {
	stores := newStores(t)
	shop := stores.Start()
	shop.Open(5)
	bought := shop.Buy("ann").ID
	shop.EndAndClose()
	for i := range 300 {
		shop.Order(fmt.Sprint("early-", i)).Is("sale_ended")
	}

	connection := rig.Must(stores.DB.Connx(t.Context()))(t)
	defer connection.Close()
	rig.Must(connection.ExecContext(t.Context(), `LOCK TABLES orders WRITE`))(t)
	replies := rig.AtOnce(300, func(i int) rig.Reply { return shop.Order(fmt.Sprint("late-", i)) })
	rig.Must(connection.ExecContext(t.Context(), `UNLOCK TABLES`))(t)
	rig.Equal(t, "refused", rig.Tally(replies)["sale_ended"], 300)
	shop.Poll(bought).Is("200")
	shop.Pay(bought, "a").Is("200")
}

func TestATriggerThatIsBrokenForEveryRealOrderFailsNoOrder(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{
		"for unpaid orders": `IF NEW.status = 'unpaid' THEN SIGNAL ` + rig.MissingTable + `; END IF`,
		"after the buyer check": `IF NEW.buyer <> 'ann' THEN SIGNAL ` + rig.Refusal +
			`; ELSE SIGNAL ` + rig.MissingTable + `; END IF`,
	} {
		t.Run(name, func(t *testing.T) {
			stores := newStores(t)
			p := stores.Run("serve")
			p.Open(5, rig.Window(600))
			stores.Exec(`CREATE TRIGGER broken BEFORE INSERT ON orders FOR EACH ROW ` + body)
			id := p.Order("ann").Order().ID
			p.AwaitOutput("1146")
			stores.Exec(`DROP TRIGGER broken`)
			p.Await(id, sale.Unpaid)
		})
	}
}
