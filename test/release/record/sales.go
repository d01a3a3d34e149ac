package main

import (
	"fmt"
	"net/url"
	"time"

	"github.com/hibiken/asynq"
)

// The constant "year" is one year in seconds. This is the maximum for a payment window, and also for a grace period
// (the extra time to pay after the payment window).
const year = 365 * 24 * 60 * 60

// create creates a sale that stays open for decades. settings contains extra JSON fields for the sale's definition.
func (s *shop) create(slug, settings string) {
	s.admin("POST /v1/sales", fmt.Sprintf(`{"slug": %q, %s, "ends_at": "2099-01-01T00:00:00Z", "items": [
		{"sku": "shoe", "name": "Runner, crème", "price_minor": 12900, "stock": 20, "limit_per_buyer": 2},
		{"sku": "靴下", "price_minor": 499, "stock": 1}, {"sku": "gift", "price_minor": 0, "stock": 1}]}`,
		slug, settings))
}

func (s *shop) runSales() {
	const open = `"currency": "EUR", "starts_at": "2020-01-01T00:00:00Z", "limit_per_buyer": 3`
	s.create("past", open+`, "payment_window_seconds": 0`)
	s.create("spring", open+`, "title": "Spring drop", "payment_window_seconds": 1, "payment_grace_seconds": 0`)
	s.create("busy", open+`, "payment_window_seconds": 0`)
	s.create("forgotten", open+`, "payment_window_seconds": 0`)
	s.create("trial", open+`, "payment_window_seconds": 0, "rehearsal": true`)
	s.create("secret", `"currency": "JPY", "starts_at": "2098-01-01T00:00:00Z", "limit_per_buyer": 0,
		"payment_window_seconds": 60, "hidden": true, "paused": true`)

	s.closeASale()
	s.buy("trial", "ann", "shoe", "confirmed")
	s.sellBaskets()
	s.fillAWaitingList()
	s.runDraws()
	s.letOrdersExpire()
	s.stopTheReceiver()
	s.payAndCancel()
	s.failOrders()
	s.makeOperatorChanges()
	s.saveResponses()
	s.leaveOrdersQueued()
}

func (s *shop) closeASale() {
	s.act(s.buy("past", "ann", "shoe", "confirmed"), "payments", `{"reference": "ch_past"}`)
	s.order("past", "forget me", "shoe", 1, `"metadata": {"street": "Elm Road 1"}`)
	s.admin("PATCH /v1/sales/past", `{"ends_at": "2021-01-01T00:00:00Z"}`)
	await("the sale closes", func() bool { return read(s.admin("GET /v1/sales/past", "")).State == "closed" })
	s.admin("DELETE /v1/buyers/"+url.PathEscape("forget me"), "")
}

func (s *shop) letOrdersExpire() {
	s.buy("spring", "expired", "shoe", "expired")
	inTime := s.buy("spring", "paid late", "shoe", "expired")
	tooLate := s.buy("spring", "paid too late", "靴下", "expired")
	s.admin("PATCH /v1/sales/spring",
		fmt.Sprintf(`{"payment_window_seconds": %d, "payment_grace_seconds": %d, "show_stock": true}`, year-3600, year))
	s.buy("spring", "名前", "靴下", "unpaid")
	s.act(inTime, "payments", `{"reference": "ch_late"}`)
	s.act(tooLate, "payments", `{"reference": "ch_too_late"}`)
}

// stopTheReceiver makes the webhook receiver fail from now on, so that a sale's later events stay undelivered. It also
// saves a pagination cursor that points to the current end of the sale's event list.
func (s *shop) stopTheReceiver() {
	await("the webhook has delivered every event", func() bool {
		return s.count(`SELECT COUNT(*) FROM sales s JOIN deliveries d ON d.sale_id = s.id
			WHERE rehearsal = 0 AND d.seq < s.seq`) == 0
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.receiverDown = true
	s.told.Cursor = read(s.backend("GET /v1/sales/spring/events", "")).Next
}

func (s *shop) payAndCancel() {
	payBy := time.Now().Add((year - 60) * time.Second).Format(time.RFC3339)
	s.act(s.buy("spring", "extended", "shoe", "unpaid"), "extend", `{"pay_by": "`+payBy+`"}`)
	discounted := s.buy("spring", "discounted", "shoe", "unpaid")
	s.act(discounted, "payments", `{"reference": "ch_less", "discount_minor": 3000}`)
	s.act(s.buy("spring", "in part", "shoe", "unpaid"), "payments", `{"reference": "ch_part", "amount_minor": 900}`)

	thrice := read(s.order("spring", "ann", "shoe", 2)).ID
	s.act(thrice, "payments", `{"reference": "ch_1", "amount_minor": 26295}`)
	s.act(thrice, "payments", `{"reference": "ch_2"}`)
	s.act(thrice, "payments", `{"reference": "ch_3"}`)
	s.act(thrice, "refunds", `{"reference": "ch_3"}`)

	cancelled := s.buy("spring", "cancelled", "shoe", "unpaid")
	s.act(cancelled, "cancel", `{}`)
	s.act(cancelled, "payments", `{"reference": "ch_cancelled"}`)

	s.act(s.buy("spring", "bot", "shoe", "unpaid"), "payments", `{"reference": "ch_bot"}`)
	s.admin("POST /v1/sales/spring/cancellations",
		`{"buyers": ["bot"], "even_if_confirmed": true, "restock": false, "note": "a bot"}`)
}

func (s *shop) failOrders() {
	s.exec(`CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW SIGNAL SQLSTATE '45000'`)
	rejected := s.buy("spring", "rejected", "shoe", "failed")
	s.exec(`DROP TRIGGER refuse`)
	s.act(rejected, "payments", `{"reference": "ch_failed"}`)
}

func (s *shop) makeOperatorChanges() {
	s.admin("POST /v1/sales/spring/items/gift/stock", `{"delta": -1, "note": "it broke"}`)
	s.admin("PUT /v1/sales/spring/blocked/bot", "")
	s.admin("PUT /v1/sales/spring/blocked/ann", "")
	s.admin("DELETE /v1/sales/spring/blocked/ann", "")
	s.admin("POST /v1/sales/spring/items", `{"sku": "lace", "price_minor": 100, "stock": 5}`)
	s.admin("PATCH /v1/sales/spring/items/lace", `{"name": "Lace", "price_minor": 150, "paused": true}`)
}

func (s *shop) saveResponses() {
	door := []string{"/v1/sales", "/v1/sales/spring/events?after=" + url.QueryEscape(s.told.Cursor)}
	door = append(door, "/v1/sales/undrawn/draw", "/v1/sales/drawn/draw", "/v1/sales/drawn/draw/list")
	admin := []string{"/v1/orders?reference=ch_2", "/v1/orders?buyer=bot"}
	for _, slug := range []string{"past", "spring", "trial", "secret", "gig", "waitlist", "undrawn", "drawn"} {
		for _, path := range []string{"", "/events", "/orders?buyer=ann"} {
			door = append(door, "/v1/sales/"+slug+path)
		}
		for _, path := range []string{"", "/log", "/blocked", "/orders.csv", "/payments.csv", "/lines.csv"} {
			admin = append(admin, "/v1/sales/"+slug+path)
		}
	}
	for _, id := range s.orders {
		door = append(door, "/v1/orders/"+id)
		admin = append(admin, "/v1/orders/"+id)
	}
	for _, path := range door {
		s.told.Door[path] = s.backend("GET "+path, "")
	}
	for _, path := range admin {
		s.told.Admin[path] = s.admin("GET "+path, "")
	}
}

// leaveOrdersQueued creates five orders that are accepted but not recorded. An order can be stored in four places: the
// gate, a receipt, a pending asynq task, or an archived asynq task. For each place, one order exists only there. The
// fifth order exists in the gate, a task and a receipt. Normally, only a fault leaves an order in just one place. To
// simulate the fault, this function deletes the order's other copies.
func (s *shop) leaveOrdersQueued() {
	s.buy("busy", "recorded", "shoe", "confirmed")
	await("the receipts are deleted", func() bool { return s.count(`SELECT COUNT(*) FROM receipts`) == 0 })
	check(s.worker.Stop())
	inspector := asynq.NewInspectorFromRedisClient(s.redis.Client)
	queue := must(inspector.Queues())[0]
	queued := func(where, slug, buyer, sku string, quantity int) {
		before := must(inspector.GetQueueInfo(queue)).Pending
		s.told.Queued[where] = s.order(slug, buyer, sku, quantity)
		await("the task is enqueued", func() bool { return must(inspector.GetQueueInfo(queue)).Pending > before })
	}

	queued("an archived task alone", "forgotten", "cat", "shoe", 1)
	must(inspector.ArchiveAllPendingTasks(queue))
	queued("a gate alone", "busy", "ann", "shoe", 2)
	s.exec(`DELETE FROM receipts`)
	queued("a receipt alone", "forgotten", "dan", "shoe", 1)
	must(inspector.DeleteAllPendingTasks(queue))
	queued("a task alone", "forgotten", "bob", "shoe", 1)
	s.exec(`DELETE FROM receipts ORDER BY id DESC LIMIT 1`)
	queued("a gate, a task and a receipt", "busy", "名前", "靴下", 1)

	s.door.Kill()
	forgotten := must(s.redis.Client.Keys(s.ctx, "doorbuster:{*:forgotten}:*").Result())
	check(s.redis.Client.Del(s.ctx, forgotten...).Err())
}
