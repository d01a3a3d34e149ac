package api_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

func eventIDs(events []wire.Event) []string {
	return wire.Each(events, func(e wire.Event) string { return e.ID })
}

func TestSaleEventsGoOnlyToThoseWhoAskForThem(t *testing.T) {
	t.Parallel()
	released := rig.NewReceiver(t)
	shop := rig.NewShop(t, released.Option)
	shop.Open(1, rig.DrawIn(time.Hour/2))
	shop.Join("ann", "1 shoe")
	shop.Join("bob", "1 shoe")
	shop.Change(rig.DrawNow).Is("200")
	shop.AwaitFeed("sale.drawn", 1)
	shop.EndAndClose()

	const all = "sale.created order.waiting order.waiting sale.changed order.confirmed sale.drawn " +
		"sale.changed order.failed sale.closed"
	const usual = "order.waiting order.waiting order.confirmed order.failed"
	events := shop.AwaitFeed("order.*,sale.*", 9)
	rig.Equal(t, "all events", rig.Types(events), all)
	rig.HasJSON(
		t,
		rig.JSON(events[8]),
		`{"order": null, "sale": {"slug": "kicks", "state": "closed", "totals": {"confirmed": 1}}}`,
	)
	for _, feed := range []string{"/v1/events?limit=1", "/v1/sales/kicks/events?limit=1"} {
		for types, want := range map[string]string{"": usual, "*": all, "sale.closed": "sale.closed", "payment.*": ""} {
			events, _ := shop.ReadFeed(feed+"&types="+types, "")
			rig.Equal(t, feed+" with the types "+types, rig.Types(events), want)
		}
		shop.Backend.Get(feed + "&types=order.paid").Is("invalid_request").Says("types")
	}
	rig.Eventually(t, "the webhook has finished", func() bool { return shop.Count(`SELECT delivered FROM sales`) == 1 })
	rig.Equal(t, "the events of a receiver that was written for the release", rig.Types(released.Events()), usual)

	_, ofAll := shop.ReadFeed("/v1/events?", "")
	_, ofOne := shop.ReadFeed("/v1/sales/kicks/events?", "")
	shop.Backend.Get("/v1/events?after=" + ofOne).Is("invalid_request").Says("after")
	shop.Backend.Get("/v1/sales/kicks/events?after=" + ofAll).Is("invalid_request").Says("after")
	shop.Buyer("ann").Get("/v1/events").Is("forbidden")
}

func TestTheWebhookSendsTheChosenTypes(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	shop := rig.NewShop(t, receiver.Option, func(c *app.Config) { c.Worker.WebhookEvents = "sale.*, order.cancelled" })
	shop.Open(1)
	shop.Act(shop.Buy("ann").ID, "cancel", `{"even_if_confirmed": true}`).Is("200")
	shop.Restock(1).Is("200")
	rig.Eventually(t, "three events have arrived", func() bool { return len(receiver.Events()) >= 3 })
	rig.Equal(t, "events", rig.Types(receiver.Events()), "sale.created order.cancelled sale.changed")
}

func TestTheFeedOfAllSalesSurvivesDeletionDamageAndARestore(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	for _, slug := range []string{"deleted", "damaged", rig.Slug} {
		shop.Open(9, rig.Named(slug))
		shop.Recorded(shop.OrderFrom(slug, "ann"))
	}
	shop.AwaitFeed("", 3)
	salesInFeed := func() string {
		events, _ := shop.ReadFeed("/v1/events?", "")
		return strings.Join(wire.Each(events, func(e wire.Event) string { return e.Order.Sale }), " ")
	}
	shop.CloseSale("deleted")
	shop.Admin.Do("DELETE /v1/sales/deleted?confirm=deleted", "").Is("204")
	rig.Equal(t, "after the deletion", salesInFeed(), "damaged kicks")

	const entry = ` WHERE seq = 2 AND sale_id = (SELECT id FROM sales WHERE slug = 'damaged')`
	var body []byte
	rig.Check(t, shop.DB.GetContext(t.Context(), &body, `SELECT body FROM journal`+entry))
	shop.Exec(`UPDATE journal SET body = 'garbled'` + entry)
	rig.Equal(t, "with a damaged entry", salesInFeed(), "kicks")
	_, cursor := shop.ReadFeed("/v1/events?", "")
	shop.Exec(`UPDATE journal SET body = ?`+entry, body)
	rig.Eventually(t, "the repaired event reaches a reader who had passed it", func() bool {
		events, _ := shop.ReadFeed("/v1/events?", cursor)
		return len(events) == 1 && events[0].Order.Sale == "damaged"
	})

	_, cursor = shop.ReadFeed("/v1/events?", "")
	shop.Exec(`DELETE FROM feed WHERE n > 1`)
	shop.Backend.Get("/v1/events?after=" + cursor).Is("cursor_gone")
}

func TestAnOperatorCanSkipTheOneEventThatTheReceiverRefuses(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	receiver.RefusedBuyer.Store(new("poison"))
	shop := rig.NewShop(t, receiver.Option)
	shop.Open(9)
	const skip = "POST /v1/sales/kicks/webhook/skip"
	shop.Admin.Do(skip, "").Is("wrong_status")
	resume := shop.PauseQueue()
	for _, buyer := range []string{"ann", "poison", "bob"} {
		shop.Order(buyer).Is("202")
	}
	resume()
	rig.Eventually(t, "the webhook fails", func() bool { return shop.Sale().Webhook.LastError != "" })
	rig.Contains(t, shop.Sale().Webhook.LastError, "400")
	rig.Contains(t, shop.Admin.Get("/v1/doctor").Body, "in the sale kicks")

	shop.Admin.Do(skip, `{"event_id": "another"}`).Is("wrong_status")
	skipped := rig.Decode[wire.Skipped](shop.Admin.Do(skip, ""))
	rig.Eventually(t, "the other events arrive", func() bool { return len(receiver.Events()) == 2 })
	events := shop.Events()
	rig.Same(t, "undelivered", rig.Missing(eventIDs(events), eventIDs(receiver.Events())), []string{skipped.EventID})
	rig.Equal(
		t,
		"the skipped event's buyer",
		events[slices.Index(eventIDs(events), skipped.EventID)].Order.Buyer,
		"poison",
	)
	rig.Contains(t, shop.Admin.Get("/v1/sales/kicks/log").Body, skipped.EventID)
	shop.Admin.Do(skip, "").Is("wrong_status")
	rig.Eventually(t, "the webhook is healthy", func() bool { return *shop.Sale().Webhook == wire.Webhook{} })
}

func TestARareEventIsFoundBehindThousandsOfOtherEvents(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9)
	shop.AwaitFeed("sale.created", 1)
	// Jump to a high row number, as if many entries of a deleted sale were in between.
	shop.Exec(`INSERT INTO feed (n, token, sale_id, seq, kinds) VALUES (10239, 'aaaaaaaaaaaa', 0, 1, 1)`)
	shop.Buy("ann")
	shop.EndAndClose()
	rig.Equal(t, "events", rig.Types(shop.AwaitFeed("*", 4)), "sale.created order.confirmed sale.changed sale.closed")
	rig.Equal(t, "rare events", rig.Types(shop.AwaitFeed("sale.closed", 1)), "sale.closed")
	rig.Equal(t, "absent events", len(shop.AwaitFeed("sale.drawn", 0)), 0)
}
