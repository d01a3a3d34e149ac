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

// scene is the example between a Doorbuster and a stand-in for Stripe.
type scene struct {
	*rig.Shop
	t       *testing.T
	example rig.Caller
	stripe  *standIn

	mu     sync.Mutex
	events []event
	alerts []string
}

func start(t *testing.T) *scene {
	t.Helper()
	return startVia(t, func(door string) string { return door })
}

// startVia has the example reach the door at the URL that via returns.
func startVia(t *testing.T, via func(doorURL string) string) *scene {
	t.Helper()
	t.Parallel()
	example := httptest.NewUnstartedServer(nil)
	origin := "http://" + example.Listener.Addr().String()
	s := &scene{t: t, example: rig.Caller{T: t, URL: origin}, stripe: newStandIn(t)}
	s.Shop = rig.NewShop(t, func(c *app.Config) {
		c.Worker.WebhookURL = origin + "/webhook"
		c.Worker.WebhookSecret = servers.WebhookSecret
		c.Door.CORSOrigins = []string{origin}
	})
	example.Config.Handler = rig.Must(newShop(settings{
		origin:        origin,
		doorURL:       via(s.Backend.URL),
		apiKey:        servers.APIKey,
		jwtSecret:     servers.JWTSecret,
		webhookSecret: servers.WebhookSecret,
		stripeURL:     s.stripe.url,
		stripeKey:     standInKey,
		stripeSecret:  standInSecret,
		observe:       s.observe,
		alert:         s.alert,
	}))(t)
	example.Start()
	t.Cleanup(example.Close)
	return s
}

func (s *scene) observe(e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, e)
}

func (s *scene) alert(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.alerts = append(s.alerts, err.Error())
}

// alerted checks that the example has raised one alert for each text, and no other.
func (s *scene) alerted(texts ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.alerts) != len(texts) {
		s.t.Fatalf("got the alerts %q, want %q", s.alerts, texts)
	}
	for i, text := range texts {
		rig.Contains(s.t, s.alerts[i], text)
	}
}

// caughtUp waits until the example has acted on every event so far.
func (s *scene) caughtUp() {
	s.t.Helper()
	events := s.Events()
	last := events[len(events)-1]
	rig.Eventually(s.t, "the example has had the last event", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return slices.ContainsFunc(s.events, func(e event) bool { return e.ID == last.ID })
	})
}

func (s *scene) askForCheckout(o wire.Order, buyer string) rig.Reply {
	s.t.Helper()
	return s.example.Do("POST /checkout/"+string(o.ID), "", "Authorization: Bearer "+rig.Token(buyer))
}

func (s *scene) checkOut(o wire.Order) tab {
	s.t.Helper()
	answer := rig.Decode[map[string]string](s.askForCheckout(o, o.Buyer))
	return tab{t: s.t, standIn: s.stripe, id: path.Base(answer["url"])}
}

func (s *scene) send(notice string) rig.Reply {
	s.t.Helper()
	now := time.Now()
	header := fmt.Sprintf("Stripe-Signature: t=%d,v1=%s", now.Unix(), sign(notice, standInSecret, now))
	return s.example.Do("POST /stripe", notice, header)
}

func (s *scene) deliver(notices []string) {
	s.t.Helper()
	for _, notice := range notices {
		s.send(notice).Is("200")
	}
}

// proxyTo returns the URL of a proxy to the door, which lets change see each answer.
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

// losingFirstPost reaches the door through a proxy that loses the answer to the first POST, and counts them all.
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
		{stripeKey: standInKey, stripeSecret: standInSecret},
		{stripeKey: standInKey, webhookSecret: servers.WebhookSecret},
	} {
		_, err := newShop(config)
		rig.Contains(t, fmt.Sprint(err), "STRIPE_WEBHOOK_SECRET", "DOORBUSTER_WEBHOOK_SECRET")
	}
}

func TestTheStorefrontSendsABuyerOnToStripe(t *testing.T) {
	s := start(t)
	s.Open(2, rig.Window(600))
	browser := &http.Client{
		Jar:           rig.Must(cookiejar.New(nil))(t),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	get := func(path string) (status int, location, body string) {
		request := rig.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.example.URL+path, nil))(t)
		response, err := browser.Do(request)
		rig.Check(t, err)
		defer response.Body.Close()
		return response.StatusCode, response.Header.Get("Location"), string(rig.Must(io.ReadAll(response.Body))(t))
	}
	buyer := s.Anyone
	_, _, buyer.Bearer = get("/token")
	o := s.Recorded(buyer.Order(rig.Slug, "k", `{"sku": "shoe"}`))
	status, location, _ := get("/checkout?order=" + string(o.ID))
	rig.Equal(t, "status", status, http.StatusSeeOther)
	rig.Contains(t, location, "cs_")
	status, _, _ = get("/checkout?order=" + string(s.Buy("bob").ID))
	rig.Equal(t, "with another's order", status, http.StatusNotFound)
}
