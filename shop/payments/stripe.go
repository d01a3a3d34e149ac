package payments

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v85"

	"doorbuster/internal/trust"
	"doorbuster/sale"
	"doorbuster/shop/jobs"
)

// Rate is how many requests all shop processes together send to Stripe in a second. Stripe allows about 25.
const Rate = 20

const (
	// A buyer's request waits for its turn for a shorter time than a job. So a crowd of buyers cannot take all turns.
	buyerTurnWait = 3 * time.Second
	jobTurnWait   = 6 * time.Second
	stripeTimeout = 10 * time.Second
)

// These are the keys of the metadata that the shop puts on Stripe's objects.
const (
	installationKey = "doorbuster_shop"
	orderKey        = "doorbuster_order"
)

func (t *Till) metadata(order sale.OrderID) map[string]string {
	return map[string]string{installationKey: t.Runner.Installation, orderKey: string(order)}
}

// ErrRefused means that Stripe does not accept a request as it is, for example because the amount is too small.
var ErrRefused = errors.New("the payment provider Stripe refuses the request")

// Account contains the settings of the Stripe account.
type Account struct {
	Key, WebhookSecret string
	URL                string // empty for Stripe's own address
}

type buyerKey struct{}

// forBuyer marks a context as belonging to a request of a buyer.
func forBuyer(ctx context.Context) context.Context { return context.WithValue(ctx, buyerKey{}, true) }

// pacedTransport makes each request wait for its turn under the rate limit.
type pacedTransport struct {
	*http.Transport
	pace *jobs.Pace // nil means no limit
}

func (t pacedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	maxWait := jobTurnWait
	if r.Context().Value(buyerKey{}) != nil {
		maxWait = buyerTurnWait
	}
	if t.pace != nil {
		if err := t.pace.Wait(r.Context(), maxWait); err != nil {
			return nil, err
		}
	}
	return t.Transport.RoundTrip(r)
}

// The method "client" returns a client for Stripe, and a function that closes the client's idle connections.
func (a Account) client(pace *jobs.Pace) (*stripe.Client, func()) {
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: stripeTimeout}).DialContext,
		TLSClientConfig:       &tls.Config{},
		TLSHandshakeTimeout:   stripeTimeout,
		ResponseHeaderTimeout: stripeTimeout,
		MaxIdleConnsPerHost:   Rate,
		IdleConnTimeout:       time.Minute,
	}
	trust.Extend(transport.TLSClientConfig)
	config := &stripe.BackendConfig{
		HTTPClient:        &http.Client{Transport: pacedTransport{transport, pace}, Timeout: jobs.Timeout},
		MaxNetworkRetries: new(int64(0)), // jobs and pages repeat their own requests
		EnableTelemetry:   new(false),
		LeveledLogger:     &stripe.LeveledLogger{Level: stripe.LevelNull},
	}
	if a.URL != "" {
		config.URL = &a.URL
	}
	backends := stripe.NewBackendsWithConfig(config)
	return stripe.NewClient(a.Key, stripe.WithBackends(backends)), transport.CloseIdleConnections
}

// IsTestMode reports whether the key belongs to Stripe's test mode, in which no money moves.
func (a Account) IsTestMode() bool { return strings.Contains(a.Key, "_test_") }

// Check returns an error if the key cannot read the account's checkouts, payments and refunds.
func (a Account) Check(ctx context.Context) error {
	client, closeClient := a.client(nil)
	defer closeClient()
	sessions := &stripe.CheckoutSessionListParams{ListParams: stripe.ListParams{Limit: new(int64(1))}}
	sessions.AddExpand("data." + expandCharge)
	if err := client.V1CheckoutSessions.List(ctx, sessions).Err(); err != nil {
		return explain("listing checkouts", err)
	}
	refunds := &stripe.RefundListParams{ListParams: stripe.ListParams{Limit: new(int64(1))}}
	return explain("listing refunds", client.V1Refunds.List(ctx, refunds).Err())
}

// explain turns an error of Stripe's library into a short message. It keeps nothing of a message about the key or an
// email address, because Stripe quotes these values.
func explain(doing string, err error) error {
	refusal, ok := errors.AsType[*stripe.Error](err)
	switch {
	case err == nil:
		return nil
	case !ok:
		return fmt.Errorf("%s at Stripe: %w", doing, err)
	case refusal.HTTPStatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%s: Stripe does not accept DOORBUSTER_STRIPE_KEY", doing)
	case refusal.Param == "customer_email":
		return fmt.Errorf("%s: %w: the buyer's email address is not valid", doing, ErrRefused)
	case refusal.HTTPStatusCode == http.StatusBadRequest || refusal.HTTPStatusCode == http.StatusNotFound:
		return fmt.Errorf("%s: %w: %s", doing, ErrRefused, refusal.Msg)
	}
	return fmt.Errorf("%s: Stripe responded with %d: %s", doing, refusal.HTTPStatusCode, refusal.Msg)
}
