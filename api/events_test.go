package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

const feed = "/v1/sales/kicks/events"

func crowdOf(shop *rig.Shop, n int) {
	rig.AtOnce(n, func(i int) rig.Reply { return shop.Order(fmt.Sprint("buyer-", i)) })
	shop.Drained()
}

func TestTheFeedIsTheSameInPagesOfAnySize(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1000)
	start := rig.Decode[wire.Events](shop.Backend.Get(feed).Is("200", `"events":[]`)).Next
	crowdOf(shop, 130)
	whole := shop.Events()
	rig.Equal(t, "events", len(whole), 130)
	rig.Equal(t, "the default page", len(rig.Decode[wire.Events](shop.Backend.Get(feed)).Events), 100)

	var paged []wire.Event
	after := start
	for range 20 {
		page := rig.Decode[wire.Events](shop.Backend.Get(feed + "?limit=7&after=" + after))
		paged, after = append(paged, page.Events...), page.Next
	}
	rig.Equal(t, "the pages", rig.JSON(paged), rig.JSON(whole))
	shop.Buy("ann")
	rig.Equal(t, "what is new", rig.Types(rig.Decode[wire.Events](shop.Backend.Get(feed+"?after="+after)).Events), "order.confirmed")

	shop.Open(1, func(s *wire.NewSale) { s.Slug = "other" })
	shop.Backend.Get("/v1/sales/other/events?after="+after).Is("invalid_request", "after")
	shop.Backend.Get(feed+"?after=nonsense").Is("invalid_request", "after")
	shop.Backend.Get(feed+"?limit=1001").Is("invalid_request", "limit")
	shop.Backend.Get(feed+"?limit=0").Is("invalid_request", "limit")
	shop.Backend.Get("/v1/sales/nothing/events").Is("sale_not_found")
	shop.Buyer("ann").Get(feed).Is("forbidden")
}

func TestAReceiverThatWasDownGetsEveryEventInOrder(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	receiver.Status.Store(http.StatusFound)
	shop := rig.NewShop(t, receiver.Option)
	shop.Start(receiver.Option)
	shop.Open(1000)
	crowdOf(shop, 500)
	id := shop.Buy("ann").ID
	shop.CloseOut()
	rig.Eventually(t, "it has refused", func() bool { return receiver.Requests.Load() > 0 })
	rig.Equal(t, "the attempts are spaced out", receiver.Requests.Load() < 8, true)

	receiver.Status.Store(http.StatusOK)
	delivered := func() bool { return shop.Count(`SELECT delivered FROM sales`) == 1 }
	rig.Eventually(t, "all is delivered", delivered)
	rig.Equal(t, "events", len(receiver.Events()), 501)
	shop.Act(id, "cancel", `{"even_if_confirmed": true}`).Is("200")
	rig.Eventually(t, "a closed sale's change is delivered", delivered)
	rig.Equal(t, "the webhooks", rig.JSON(receiver.Events()), rig.JSON(shop.Events()))

	ledger := shop.Connect().Store.Ledger
	rig.Equal(t, "sales for the loops", len(rig.Must(ledger.Undelivered(t.Context()))(t))+len(rig.Must(ledger.Live(t.Context()))(t)), 0)
}

func TestAnOrderWithHundredsOfPaymentsStillFitsAWebhook(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	shop := rig.NewShop(t, receiver.Option)
	shop.Open(1)
	id := shop.Buy("ann").ID
	var payments []sale.Command
	for i := range 120 {
		payments = append(payments, sale.Pay{ID: id, Reference: fmt.Sprint(i, strings.Repeat(`"`, 250))})
	}
	rig.Check(t, shop.Connect().Store.DoAll(t.Context(), rig.Slug, payments))
	rig.Eventually(t, "all have come", func() bool { return len(receiver.Events()) == 121 })
	rig.Contains(t, receiver.Events()[120].Payment.Reference, "119")
}
