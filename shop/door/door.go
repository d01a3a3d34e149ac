// Package door is the shop's client for the door's public API.
package door

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"doorbuster/internal/client"
	"doorbuster/internal/trust"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// timeout is the time limit of one request. The door responds within 5 s, even during an outage.
const timeout = 7 * time.Second

// Client calls the door with an API key. If the door refuses a request, the error is a [*wire.Problem].
type Client struct {
	backend, anyone client.Client
	sales           *lru.Cache[saleKey, cachedSale]
	reads           singleflight.Group
}

// New returns a client for the door at the given address.
func New(address, apiKey string) *Client {
	transport := &http.Transport{
		TLSClientConfig:     &tls.Config{},
		MaxConnsPerHost:     128,
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     time.Minute,
	}
	trust.Extend(transport.TLSClientConfig)
	c := &Client{anyone: client.Client{URL: address, HTTP: &http.Client{Transport: transport, Timeout: timeout}}}
	c.backend = c.anyone
	c.backend.Key = apiKey
	c.sales, _ = lru.New[saleKey, cachedSale](maxCachedSales) // fails only if the size is not positive
	return c
}

// Close closes the idle connections.
func (c *Client) Close() { c.anyone.HTTP.CloseIdleConnections() }

// IsRefusal reports whether the door has refused a request with one of the given error codes.
func IsRefusal(err error, codes ...sale.Code) bool {
	problem, ok := errors.AsType[*wire.Problem](err)
	return ok && slices.Contains(codes, problem.Code)
}

// IsMissing reports whether the door has refused a request because the order or the sale does not exist.
func IsMissing(err error) bool { return IsRefusal(err, sale.OrderNotFound, sale.SaleNotFound) }

// Time parses a time from one of the door's responses. An absent time gives the zero time.
func Time(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

// Events returns the next events of all sales.
func (c *Client) Events(ctx context.Context, after string) (wire.Events, error) {
	query := url.Values{"after": {after}, "limit": {"1000"}, "types": {"order.*,payment.*,sale.drawn"}}
	return client.Get[wire.Events](ctx, c.backend, "/v1/events?"+query.Encode())
}

// Order returns an order. Just after a failure of Redis, the result may be an older version, or "not found".
func (c *Client) Order(ctx context.Context, id sale.OrderID) (wire.Order, error) {
	return client.Get[wire.Order](ctx, c.backend, client.Path("orders", string(id)))
}

// OrdersOf returns one page of a buyer's orders in all sales.
func (c *Client) OrdersOf(ctx context.Context, buyer, after string) (wire.Orders, error) {
	query := url.Values{"buyer": {buyer}, "after": {after}, "limit": {"20"}}
	return client.Get[wire.Orders](ctx, c.backend, "/v1/orders?"+query.Encode())
}

// WaitingOrders returns one page of a sale's waiting list.
func (c *Client) WaitingOrders(ctx context.Context, slug, after string) (wire.Orders, error) {
	query := url.Values{"status": {"waiting"}, "after": {after}, "limit": {"1000"}}
	return client.Get[wire.Orders](ctx, c.backend, client.Path("sales", slug, "orders")+"?"+query.Encode())
}

func action(id sale.OrderID, name string) client.Request {
	return client.Request{Method: http.MethodPost, Path: client.Path("orders", string(id), name)}
}

// Pay reports a payment. The response always has the latest version of the order, also for a repeated report.
func (c *Client) Pay(ctx context.Context, id sale.OrderID, payment wire.NewPayment) (wire.Paid, error) {
	return client.Send[wire.Paid](ctx, c.backend, action(id, "payments"), payment)
}

// Refund reports a refund.
func (c *Client) Refund(ctx context.Context, id sale.OrderID, refund wire.Refund) (wire.Paid, error) {
	return client.Send[wire.Paid](ctx, c.backend, action(id, "refunds"), refund)
}

// CancelWithoutRestocking cancels a confirmed order, and does not put its units back on sale.
func (c *Client) CancelWithoutRestocking(ctx context.Context, id sale.OrderID) (wire.Order, error) {
	options := wire.Cancellation{EvenIfConfirmed: true, Restock: new(false)}
	return client.Send[wire.Order](ctx, c.backend, action(id, "cancel"), options)
}

// Extend moves an unpaid order's deadline to the given time. It does nothing if the deadline is already later, or if
// the order is no longer unpaid. The result is the order afterwards.
func (c *Client) Extend(ctx context.Context, id sale.OrderID, payBy time.Time) (wire.Order, error) {
	o, err := client.Send[wire.Order](ctx, c.backend, action(id, "extend"), wire.Extension{PayBy: wire.Time(payBy)})
	if IsRefusal(err, sale.InvalidRequest, sale.WrongStatus) {
		return c.Order(ctx, id)
	}
	return o, err
}

// SetMetadata replaces an order's metadata.
func (c *Client) SetMetadata(ctx context.Context, id sale.OrderID, metadata map[string]string) error {
	request := client.Request{Method: http.MethodPatch, Path: client.Path("orders", string(id))}
	_, err := client.Send[wire.Order](ctx, c.backend, request, wire.MetadataChange{Metadata: wire.TextsOf(metadata)})
	return err
}
