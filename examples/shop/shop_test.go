package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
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
	example, events := httptest.NewUnstartedServer(nil), make(chan event, 100)
	origin := "http://" + example.Listener.Addr().String()
	shop := rig.NewShop(t, func(c *app.Config) {
		c.Worker.WebhookURL, c.Worker.WebhookSecret, c.Door.CORSOrigins = origin+"/webhook", servers.WebhookSecret, []string{origin}
	})
	example.Config.Handler = rig.Must(newShop(
		settings{via(shop.Backend.URL), servers.APIKey, servers.JWTSecret, servers.WebhookSecret, "provider"}, func(e event) { events <- e },
	))(t)
	example.Start()
	t.Cleanup(example.Close)
	shop.Open(2, rig.Window(600))
	return shop, rig.Caller{T: t, URL: origin}, events
}

func TestNoticesThatComeTwiceAndOutOfOrderLeadToTheRightOrders(t *testing.T) {
	shop, example, events := start(t, func(door string) string { return door })
	kept, returned := shop.Buy("ann").ID, shop.Buy("bob").ID
	for _, n := range []notice{
		{"charged", string(kept), "a", 10500}, {"abandoned", string(kept), "", 0},
		{"refunded", string(returned), "b", 10500}, {"charged", string(returned), "b", 10500},
	} {
		for range 2 {
			example.Do("POST /provider", rig.JSON(n), "Provider-Secret: provider").Is("200")
		}
	}
	example.Do("POST /provider", `{}`).Is("401")
	example.Do("POST /webhook", `{"events": [{"id": "forged"}]}`).Is("401")
	rig.Equal(t, "the kept order", shop.Poll(kept).Order().Status, sale.Confirmed)
	shop.Poll(returned).Is("200", `"status":"cancelled"`, `"status":"refunded"`)

	rig.Eventually(t, "the events have come", func() bool { return len(events) == 7 })
	for want := range strings.FieldsSeq("order.unpaid order.unpaid order.confirmed order.confirmed order.cancelled payment.refund_due payment.refunded") {
		rig.Equal(t, "event", (<-events).Type, want)
	}
}

func TestTheStorefrontOrdersOnceThoughAnAnswerIsLost(t *testing.T) {
	var orders atomic.Int64
	shop, example, _ := start(t, func(door string) string {
		proxy := httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(door))(t))
		proxy.ModifyResponse = func(r *http.Response) error {
			if r.Request.Method == http.MethodPost && orders.Add(1) == 1 {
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
