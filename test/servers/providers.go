package servers

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/emersion/go-smtp"
	"golang.org/x/time/rate"

	"doorbuster/cmd/doorbuster/pretend"
)

// ShopSecret is the secret of every shop that the tests and the benchmark start.
const ShopSecret = "test-shop-secret-0123456789abcdef01"

// Providers are the stand-ins for a shop's mail server and for Stripe. A test can make them fail.
type Providers struct {
	Inbox     *pretend.Inbox
	Stripe    *pretend.Stripe
	StripeURL string

	// MailDown makes the mail server refuse every recipient with a temporary error.
	MailDown atomic.Bool
	// MailOverQuota makes the mail server refuse every recipient with the status 550.
	MailOverQuota atomic.Bool
	// If StripeStatus is not 0, Stripe's API does nothing, and responds with that status.
	StripeStatus atomic.Int64
	// LostReplies is how many of the next POST requests Stripe carries out without sending a response.
	LostReplies atomic.Int64
	// StripeDelay is the time that Stripe's API takes for each request.
	StripeDelay atomic.Int64
	// Throttled counts the requests that got 429, because there were more than 25 in a second.
	Throttled atomic.Int64

	server *httptest.Server
	limit  *rate.Limiter
	spy    func(*http.Request)
}

// StartProviders starts the stand-ins. The optional function "spy" gets a copy of each request to Stripe's API. The
// mail server refuses each address for good that starts with "unknown".
func StartProviders(ctx context.Context, spy func(*http.Request)) (p *Providers, err error) {
	p = &Providers{limit: rate.NewLimiter(25, 25), spy: spy}
	if p.Inbox, err = pretend.StartInbox(ctx); err != nil {
		return nil, err
	}
	p.Inbox.CheckRecipients(func(to string) error {
		switch {
		case p.MailDown.Load():
			return &smtp.SMTPError{Code: 451, EnhancedCode: smtp.EnhancedCode{4, 3, 0}, Message: "try again later"}
		case p.MailOverQuota.Load():
			return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.NoEnhancedCode, Message: "hourly quota used up"}
		case strings.HasPrefix(to, "unknown"):
			return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "no mailbox " + to}
		}
		return nil
	})
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serveStripe))
	p.StripeURL = "http://" + p.server.Listener.Addr().String()
	p.Stripe = pretend.NewStripe(p.StripeURL)
	p.server.Start()
	return p, nil
}

func (p *Providers) serveStripe(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/v1/") {
		p.Stripe.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the sending process was killed
	}
	withBody := func() *http.Request {
		clone := r.Clone(context.WithoutCancel(r.Context()))
		clone.Body = io.NopCloser(bytes.NewReader(body))
		return clone
	}
	status := int(p.StripeStatus.Load())
	if !p.limit.Allow() {
		p.Throttled.Add(1)
		status = http.StatusTooManyRequests
	}
	if p.spy != nil {
		p.spy(withBody())
	}
	time.Sleep(time.Duration(p.StripeDelay.Load()))
	switch {
	case status != 0:
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `{"error": {"type": "api_error", "message": "the test fails this request"}}`)
	case r.Method == http.MethodPost && p.LostReplies.Load() > 0:
		p.LostReplies.Add(-1)
		p.Stripe.ServeHTTP(httptest.NewRecorder(), withBody())
		w.WriteHeader(http.StatusBadGateway)
	default:
		p.Stripe.ServeHTTP(w, withBody())
	}
}

// Env returns the settings of a shop process that uses the stand-ins. The shop listens at the given address.
func (p *Providers) Env(listen, doorURL string) []string {
	return []string{
		"DOORBUSTER_URL=" + doorURL,
		"DOORBUSTER_SHOP_URL=http://" + listen,
		"DOORBUSTER_SHOP_LISTEN=" + listen,
		"DOORBUSTER_SHOP_NAME=Test Shoes",
		"DOORBUSTER_SHOP_SECRET=" + ShopSecret,
		"DOORBUSTER_SMTP_URL=" + p.Inbox.URL,
		"DOORBUSTER_MAIL_FROM=drop@shoes.example",
		"DOORBUSTER_STRIPE_KEY=" + pretend.StripeKey,
		"DOORBUSTER_STRIPE_URL=" + p.StripeURL,
	}
}

// MailsTo returns the mails to one address that contain the given text in their subject or their body, oldest first.
func (p *Providers) MailsTo(address, text string) []pretend.Mail {
	return slices.DeleteFunc(p.Inbox.Mails(), func(m pretend.Mail) bool {
		return m.To != address || !strings.Contains(m.Subject+"\n"+m.Text, text)
	})
}

// Close stops the stand-ins.
func (p *Providers) Close() {
	p.server.Close()
	p.Inbox.Close()
}
