package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/wire"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// fixture runs the example shop together with a real Doorbuster and a fake Stripe.
type fixture struct {
	*rig.Shop
	t       *testing.T
	example rig.Caller
	stripe  *fakeStripe

	mu     sync.Mutex
	events []event
	alerts []string
}

func start(t *testing.T) *fixture {
	t.Helper()
	return startVia(t, func(door string) string { return door })
}

// startVia starts a fixture, and lets a test put a proxy between the example shop and the door. The function "via"
// receives the door's URL, and returns the URL that the shop must call instead.
func startVia(t *testing.T, via func(doorURL string) string) *fixture {
	t.Helper()
	t.Parallel()
	example := httptest.NewUnstartedServer(nil)
	origin := "http://" + example.Listener.Addr().String()
	f := &fixture{t: t, example: rig.Caller{T: t, URL: origin}, stripe: newFakeStripe(t)}
	f.Shop = rig.NewShop(t, func(c *app.Config) {
		c.Worker.WebhookURL = origin + "/webhook"
		c.Worker.WebhookSecret = servers.WebhookSecret
		c.Door.CORSOrigins = []string{origin}
	})
	example.Config.Handler = rig.Must(newShop(settings{
		origin:        origin,
		doorURL:       via(f.Backend.URL),
		apiKey:        servers.APIKey,
		jwtSecret:     servers.JWTSecret,
		webhookSecret: servers.WebhookSecret,
		stripeURL:     f.stripe.url,
		stripeKey:     fakeAPIKey,
		stripeSecret:  fakeSigningSecret,
		observe:       f.observe,
		alert:         f.alert,
	}))(t)
	example.Start()
	t.Cleanup(example.Close)
	return f
}

func (f *fixture) observe(e event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, e)
}

func (f *fixture) alert(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.alerts = append(f.alerts, err.Error())
}

// checkAlerts checks that the example shop has raised exactly one alert for each text, in the given order.
func (f *fixture) checkAlerts(texts ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.alerts) != len(texts) {
		f.t.Fatalf("got the alerts %q, want %q", f.alerts, texts)
	}
	for i, text := range texts {
		rig.Contains(f.t, f.alerts[i], text)
	}
}

// awaitEvents waits until the example shop has handled all events that Doorbuster has created so far.
func (f *fixture) awaitEvents() {
	f.t.Helper()
	events := f.Events()
	last := events[len(events)-1]
	rig.Eventually(f.t, "the example shop has handled the last event", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return slices.ContainsFunc(f.events, func(e event) bool { return e.ID == last.ID })
	})
}

func (f *fixture) requestCheckout(o wire.Order, buyer string) rig.Reply {
	f.t.Helper()
	return f.example.Do("POST /checkout/"+string(o.ID), "", "Authorization: Bearer "+rig.Token(buyer))
}

func (f *fixture) checkOut(o wire.Order) tab {
	f.t.Helper()
	answer := rig.Decode[map[string]string](f.requestCheckout(o, o.Buyer))
	return tab{t: f.t, stripe: f.stripe, id: path.Base(answer["url"])}
}

func (f *fixture) send(notification string) rig.Reply {
	f.t.Helper()
	now := time.Now()
	header := fmt.Sprintf("Stripe-Signature: t=%d,v1=%s", now.Unix(), sign(notification, fakeSigningSecret, now))
	return f.example.Do("POST /stripe", notification, header)
}

func (f *fixture) deliver(notifications []string) {
	f.t.Helper()
	for _, notification := range notifications {
		f.send(notification).Is("200")
	}
}

// proxyTo starts a proxy to the door, and returns the proxy's URL. The proxy calls the function "change" for each
// response, so that a test can modify the response.
func proxyTo(t *testing.T, door string, change func(*http.Response)) string {
	proxy := httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(door))(t))
	proxy.ModifyResponse = func(r *http.Response) error {
		change(r)
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

// losingFirstPost simulates a lost response. It returns a callback that takes the door's URL, starts a proxy in front
// of the door, and returns the proxy's URL. The proxy forwards the first POST request to the door, but changes the
// response's status to 502. The parameter "posts" counts all POST requests.
func losingFirstPost(t *testing.T, posts *atomic.Int64) func(string) string {
	return func(door string) string {
		return proxyTo(t, door, func(r *http.Response) {
			if r.Request.Method == http.MethodPost && posts.Add(1) == 1 {
				r.StatusCode = http.StatusBadGateway
			}
		})
	}
}

func TestStripeIsNotUsedWithoutBothWebhooks(t *testing.T) {
	t.Parallel()
	for _, config := range []settings{
		{stripeKey: fakeAPIKey, stripeSecret: fakeSigningSecret},
		{stripeKey: fakeAPIKey, webhookSecret: servers.WebhookSecret},
	} {
		_, err := newShop(config)
		rig.Contains(t, fmt.Sprint(err), "STRIPE_WEBHOOK_SECRET", "DOORBUSTER_WEBHOOK_SECRET")
	}
}

func TestTheStorefrontRedirectsABuyerToStripe(t *testing.T) {
	f := start(t)
	f.Open(2, rig.Window(600))
	browser := &http.Client{
		Jar:           rig.Must(cookiejar.New(nil))(t),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	get := func(path string) (status int, location, body string) {
		request := rig.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, f.example.URL+path, nil))(t)
		response, err := browser.Do(request)
		rig.Check(t, err)
		defer response.Body.Close()
		return response.StatusCode, response.Header.Get("Location"), string(rig.Must(io.ReadAll(response.Body))(t))
	}
	buyer := f.Anyone
	_, _, buyer.Bearer = get("/token")
	o := f.Recorded(buyer.Order(rig.Slug, "k", `{"sku": "shoe"}`))
	status, location, _ := get("/checkout?order=" + string(o.ID))
	rig.Equal(t, "status", status, http.StatusSeeOther)
	rig.Contains(t, location, "cs_")
	status, _, _ = get("/checkout?order=" + string(f.Buy("bob").ID))
	rig.Equal(t, "status for another buyer's order", status, http.StatusNotFound)
}
