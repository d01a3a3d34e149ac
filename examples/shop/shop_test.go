package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// start runs the example beside a Doorbuster, whose door it reaches at the URL
// that via returns.
func start(t *testing.T, via func(doorURL string) string) (*rig.Shop, rig.Caller, chan event) {
	t.Helper()
	t.Parallel()
	example := httptest.NewUnstartedServer(nil)
	origin := "http://" + example.Listener.Addr().String()
	shop := rig.NewShop(t, func(c *app.Config) {
		c.Worker.WebhookURL = origin + "/webhook"
		c.Worker.WebhookSecret = servers.WebhookSecret
		c.Door.CORSOrigins = []string{origin}
	})
	config := settings{
		doorURL:        via(shop.Backend.URL),
		apiKey:         servers.APIKey,
		jwtSecret:      servers.JWTSecret,
		webhookSecret:  servers.WebhookSecret,
		providerSecret: "provider",
	}
	events := make(chan event, 100)
	example.Config.Handler = rig.Must(newShop(config, func(e event) { events <- e }))(t)
	example.Start()
	t.Cleanup(example.Close)
	shop.Open(2, rig.Window(600))
	return shop, rig.Caller{T: t, URL: origin}, events
}

func TestNoticesThatComeTwiceAndOutOfOrderLeadToTheRightOrders(t *testing.T) {
	shop, example, events := start(t, func(door string) string { return door })
	kept := shop.Buy("ann").ID
	returned := shop.Buy("bob").ID
	for _, n := range []notice{
		{Type: "charged", Order: string(kept), Charge: "a", Amount: 10500},
		{Type: "abandoned", Order: string(kept)},
		{Type: "refunded", Order: string(returned), Charge: "b", Amount: 10500},
		{Type: "charged", Order: string(returned), Charge: "b", Amount: 10500},
	} {
		for range 2 {
			example.Do("POST /provider", rig.JSON(n), "Provider-Secret: provider").Is("200")
		}
	}
	example.Do("POST /provider", `{}`).Is("401")
	example.Do("POST /webhook", `{"events": [{"id": "forged"}]}`).Is("401")
	rig.Equal(t, "the kept order", shop.Poll(kept).Order().Status, sale.Confirmed)
	shop.Poll(returned).Is("200").Has(`{"status": "cancelled", "payments": [{"status": "refunded"}]}`)

	wantTypes := []string{
		"order.unpaid", "order.unpaid",
		"order.confirmed", "order.confirmed",
		"order.cancelled", "payment.refund_due", "payment.refunded",
	}
	rig.Eventually(t, "the events have come", func() bool { return len(events) == len(wantTypes) })
	for _, want := range wantTypes {
		rig.Equal(t, "event", (<-events).Type, want)
	}
}

func TestTheStorefrontOrdersOnceThoughAnAnswerIsLost(t *testing.T) {
	var orders atomic.Int64
	shop, example, _ := start(t, func(door string) string {
		proxy := httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(door))(t))
		proxy.ModifyResponse = func(r *http.Response) error {
			if r.Request.Method != http.MethodPost {
				return nil
			}
			if orders.Add(1) == 1 {
				r.StatusCode = http.StatusBadGateway
			}
			return nil
		}
		lossy := httptest.NewServer(proxy)
		t.Cleanup(lossy.Close)
		return lossy.URL
	})
	browser := rig.NewBrowser(t)
	browser.Run(chromedp.Navigate(example.URL))
	browser.Click("button")
	browser.Await("output", "is unpaid")
	rig.Equal(t, "requests", orders.Load(), 2)
	rig.Equal(t, "orders", shop.Count(`SELECT COUNT(*) FROM orders`), 1)

	shop.Buy("bob")
	browser.Click("button")
	browser.Await("output", "some may come back")
}
