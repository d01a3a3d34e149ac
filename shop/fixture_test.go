package shop_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v85"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/cmd/doorbuster/pretend"
	"doorbuster/internal/wire"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
	"doorbuster/test/visitor"
)

// stripeMock is the address of Stripe's own mock server. It is empty under a plain "go test".
var stripeMock string

func TestMain(m *testing.M) {
	if !rig.Real() {
		m.Run()
		return
	}
	mock, address, err := servers.StartStripeMock(context.Background(), os.TempDir())
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(mock.Log)
	defer mock.Kill()
	stripeMock = address
	m.Run()
}

// checkShape returns a function that fails the test if stripe-mock refuses a request.
func checkShape(t *testing.T) func(*http.Request) {
	return func(r *http.Request) {
		if stripeMock == "" {
			return
		}
		r.RequestURI, r.URL.Scheme, r.URL.Host = "", "http", stripeMock
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Error(err)
			return
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		switch {
		case response.StatusCode != http.StatusOK:
			t.Errorf("stripe-mock refuses %s %s: %s", r.Method, r.URL.Path, body)
		case r.Method == http.MethodPost && r.URL.Path == "/v1/checkout/sessions":
			// This request names a newer API version than Stripe's library has, so check that the library can read it.
			rig.Equal(t, "the version", r.Header.Get("Stripe-Version"), "2026-09-30.endive")
			rig.Equal(t, "reading the response", new(stripe.CheckoutSession).UnmarshalJSON(body), nil)
		}
	}
}

// A fixture is a running Doorbuster with its own shop, and with stand-ins for the mail server and for Stripe.
type fixture struct {
	*rig.Shop
	*servers.Providers
	t   *testing.T
	url string
}

func start(t *testing.T, options ...rig.Option) *fixture {
	t.Parallel()
	f := &fixture{t: t, Providers: rig.NewProviders(t, checkShape(t))}
	f.Shop, f.url = f.startProcess(rig.NewStores(t), options...)
	return f
}

// startProcess starts a door, a worker and a shop, and returns the shop's URL too.
func (f *fixture) startProcess(stores *rig.Stores, options ...rig.Option) (*rig.Shop, string) {
	listen := servers.FreeAddress()
	withShop := func(c *app.Config) {
		c.Door.Listen = servers.FreeAddress()
		c.ShopURL, c.DoorURL = "http://"+listen, "http://"+c.Door.Listen
		c.ShopLogin = app.ShopLogin{APIKey: c.Door.APIKey, Tokens: c.Door.Tokens}
		c.Shop = &app.Shop{
			ShopListen: listen, ShopName: "Test Shoes", ShopSecret: servers.ShopSecret, MailRate: 50,
			TrustedProxies: []string{"127.0.0.1"},
			ShopProviders: app.ShopProviders{
				SMTPURL: f.Inbox.URL, MailFrom: "drop@shoes.example",
				StripeKey: pretend.StripeKey, StripeURL: f.StripeURL, StripeWebhookSecret: pretend.WebhookSecret,
			},
		}
	}
	return stores.Start(append([]rig.Option{withShop}, options...)...), "http://" + listen
}

// sendNotices makes Stripe call the shop's webhook.
func (f *fixture) sendNotices() {
	f.Stripe.Notify = func(body []byte, signature string) {
		rig.Caller{T: f.t, URL: f.url}.Do("POST /stripe", string(body), "Stripe-Signature: "+signature).Is("200")
	}
}

// A buyer is a visitor of the fixture's shop.
type buyer struct {
	*visitor.Visitor
	f *fixture
}

func (f *fixture) visitor(address string) buyer { return buyer{visitor.New(f.url, address), f} }

func (f *fixture) signIn(address string) buyer {
	f.t.Helper()
	b := f.visitor(address)
	rig.Check(f.t, b.SignIn(f.t.Context(), f.Providers))
	return b
}

func (b buyer) get(path string) visitor.Page { return b.Get(b.f.t.Context(), path) }

func (b buyer) post(path string, fields ...string) visitor.Page {
	return b.Post(b.f.t.Context(), path, fields...)
}

func (b buyer) isSignedIn() bool { return b.get("/token").Status == http.StatusOK }

// door returns a caller of the door with a token from the shop.
func (b buyer) door() rig.Caller {
	return rig.Caller{T: b.f.t, URL: b.f.Backend.URL, Bearer: b.get("/token").Body}
}

func (b buyer) order() wire.Order {
	b.f.t.Helper()
	return b.f.Recorded(b.door().Order(rig.Slug, "key", `{"sku": "shoe"}`))
}

func (b buyer) checkout(o wire.Order) string {
	b.f.t.Helper()
	session, page := b.Checkout(b.f.t.Context(), o.ID)
	if session == "" {
		b.f.t.Fatalf("got %d %s %s instead of a checkout", page.Status, page.Location, page.Body)
	}
	return session
}

// pay pays for an order with the given card, returns to the shop, and returns the ID of the Stripe session.
func (b buyer) pay(o wire.Order, card string) string {
	b.f.t.Helper()
	session := b.checkout(o)
	rig.Equal(b.f.t, "the checkout was open", b.f.Stripe.Pay(session, rig.Payer(card)), true)
	rig.Equal(b.f.t, "the next page", b.get("/orders/"+string(o.ID)+"?paid").Location, "/orders/"+string(o.ID))
	return session
}

// paidOrder creates the sale, and returns a buyer's confirmed order and its Stripe session.
func (f *fixture) paidOrder(changes ...func(*wire.NewSale)) (wire.Order, string) {
	f.t.Helper()
	f.Open(5, append([]func(*wire.NewSale){rig.InShop}, changes...)...)
	ann := f.signIn("ann@example.com")
	o := ann.order()
	return o, ann.pay(o, "ann's card")
}

// awaitMail waits for a mail that contains the text, and returns the first such mail.
func (f *fixture) awaitMail(address, text string) pretend.Mail {
	f.t.Helper()
	rig.Eventually(f.t, address+" has a mail with "+text, func() bool { return len(f.MailsTo(address, text)) > 0 })
	return f.MailsTo(address, text)[0]
}

// subjects returns the subjects of the mails about orders, up to their colons.
func (f *fixture) subjects(address string) string {
	subject := func(m pretend.Mail) string { return strings.Split(m.Subject, ":")[0] }
	return strings.Join(wire.Each(f.MailsTo(address, "Order number"), subject), "; ")
}

// awaitIdle waits until the shop has read all events, and has no job that is ready to run.
func (f *fixture) awaitIdle() {
	f.t.Helper()
	rig.Eventually(f.t, "the shop is idle", func() bool {
		var cursor string
		rig.Check(f.t, f.DB.GetContext(f.t.Context(), &cursor, `SELECT value FROM shop_cursors WHERE name = 'events'`))
		unread, _ := f.ReadFeed("/v1/events?limit=1000", cursor)
		inFeed, _ := f.ReadFeed("/v1/events?limit=1000", "")
		const ready = `SELECT COUNT(*) FROM shop_jobs WHERE state IN ('new', 'queued') AND since_ms <= ?`
		own := f.Events()
		return len(unread) == 0 && len(inFeed) >= len(own) && f.Count(ready, time.Now().UnixMilli()) == 0
	})
}

// awaitRefunded waits until the door has recorded that the given amount was refunded from an order's first payment. It
// checks that Stripe has refunded exactly that amount.
func (f *fixture) awaitRefunded(o wire.Order, session string, amount int64) {
	f.t.Helper()
	rig.Eventually(f.t, "the refund is recorded", func() bool {
		payments := f.Poll(o.ID).Order().Payments
		return len(payments) > 0 && payments[0].Refunded >= amount && payments[0].Due == 0
	})
	f.awaitIdle()
	rig.Equal(f.t, "refunded at the door", f.Poll(o.ID).Order().Payments[0].Refunded, amount)
	rig.Equal(f.t, "refunded at Stripe", f.Stripe.Session(session).Refunded(), amount)
}

// backlog returns one of the shop's metrics for a queue.
func (f *fixture) backlog(metric, queue string) float64 {
	return f.Metric(fmt.Sprintf(`doorbuster_shop_%s{queue=%q}`, metric, queue))
}

// queuePage returns what asynq's web UI lists for one of the shop's queues, such as its "retry_tasks".
func (f *fixture) queuePage(queue, list string) string {
	var installation string
	rig.Check(f.t, f.DB.GetContext(f.t.Context(), &installation, `SELECT id FROM installation`))
	return f.Admin.Get("/queues/api/queues/shop-" + queue + "-" + installation + "/" + list).Body
}
