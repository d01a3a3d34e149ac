package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/query"
	"doorbuster/test/servers"
)

// hoarder is the buyer who has the longest possible list of orders.
const hoarder = "hoarder"

// withMetadataOf returns the JSON fields of an order for the first item, with the given number of bytes of metadata.
func withMetadataOf(bytes int) string {
	return `"sku":"` + sku(0) + `","metadata":{"a":"` + strings.Repeat("a", bytes-1) + `"}`
}

// fillLongList creates sale number n, in which one buyer has the longest possible list of orders. Each order has the
// largest allowed metadata.
func (s *scenarioRun) fillLongList(n int) error {
	unlimited := definition(n, items(1, sale.MaxStock))
	unlimited.LimitPerBuyer = 0
	if err := s.open(unlimited); err != nil {
		return err
	}
	fields := withMetadataOf(sale.MaxMetadataBytes)
	_, err := s.commitOrders(countedLoad(s.door.DoorURL, query.MaxListed), func(i int) crowd.Order {
		o := hotOrder(i)
		o.Sale = slug(n)
		o.Buyer = hoarder
		o.Fields = fields
		return o
	})
	return err
}

// stalledReaders measures the door's memory for clients that ask for the largest response of a route, and never read
// that response. The figure "kb" is the highest result of all routes.
func stalledReaders(s *scenarioRun) (figures, error) {
	largest := definition(2, items(sale.MaxItems, 1))
	for i := range largest.Items {
		largest.Items[i].Name = strings.Repeat("n", sale.MaxText)
	}
	if err := errors.Join(s.fillLongList(1), s.open(drawSale(), largest)); err != nil {
		return nil, err
	}
	if err := s.enterAndDraw(100_000); err != nil {
		return nil, err
	}
	// The requests use the API key, because a buyer's rate limit would refuse most of them.
	result := figures{}
	for name, path := range map[string]string{
		"page":   "/v1/sales/" + slug(2),
		"lots":   "/v1/sales/" + slug(0) + "/draw/list",
		"list":   "/v1/sales/" + slug(1) + "/orders?buyer=" + hoarder,
		"order":  "/v1/orders/" + string(sale.NewOrderID(slug(1), hoarder, hotOrder(0).Key)),
		"events": "/v1/sales/" + slug(1) + "/events?limit=1000",
		"kit":    "/kit/doorbuster.js",
		"docs":   "/docs/swagger-ui-bundle.js",
	} {
		kb, err := s.peakWhileStalled(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		result[name] = kb
		result["kb"] = max(result["kb"], kb)
	}
	return result, nil
}

// peakWhileStalled starts a new door, and sends the same request on many connections without reading the responses. It
// returns the growth of the door's peak memory, in KB for each connection.
func (s *scenarioRun) peakWhileStalled(path string) (float64, error) {
	const stalled = 10_000
	door, err := s.launch("api")
	if err != nil {
		return 0, err
	}
	defer door.Kill()
	before := servers.Memory(door.Pid(), "VmRSS")
	for range stalled {
		connection, err := new(net.Dialer).DialContext(s.ctx, "tcp", strings.TrimPrefix(door.DoorURL, "http://"))
		if err != nil {
			return 0, err
		}
		defer connection.Close()
		if tcp, ok := connection.(*net.TCPConn); ok {
			_ = tcp.SetReadBuffer(4 << 10) // only saves the memory of this machine's kernel
		}
		const request = "GET %s HTTP/1.1\r\nHost: door\r\nAuthorization: Bearer %s\r\n\r\n"
		if _, err := fmt.Fprintf(connection, request, path, servers.APIKey); err != nil {
			return 0, err
		}
	}
	time.Sleep(6 * time.Second) // the door starts every response within 5 s
	if err := download(s.ctx, door.DoorURL+path, servers.APIKey); err != nil {
		return 0, fmt.Errorf("a client that reads its response has failed: %w", err)
	}
	return 1000 * (servers.Memory(door.Pid(), "VmHWM") - before) / stalled, nil
}

var errRateLimited = errors.New("the request was rate limited")

// download reads a whole response.
func download(ctx context.Context, url, bearer string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	switch response.StatusCode {
	case http.StatusOK:
		return err
	case http.StatusTooManyRequests:
		return errRateLimited
	}
	return fmt.Errorf("the response has the status %d", response.StatusCode)
}

// ordersBesideList measures the throughput of orders in one sale, while a buyer asks for the longest possible list of
// another sale 20 times each second. If "reading" is false, the buyer sends no requests.
func ordersBesideList(reading bool) func(*scenarioRun) (figures, error) {
	return func(s *scenarioRun) (figures, error) {
		if err := errors.Join(s.fillLongList(1), s.open(hotSale())); err != nil {
			return nil, err
		}
		url := s.door.DoorURL + "/v1/sales/" + slug(1) + "/orders"
		token := client.Signer{Secret: servers.JWTSecret, Lifetime: time.Hour}.Token(hoarder)
		var readers errgroup.Group
		var lists atomic.Int64
		read := func() error {
			err := download(s.ctx, url, token)
			if errors.Is(err, errRateLimited) {
				return nil
			}
			lists.Add(1)
			return err
		}
		readers.Go(func() error {
			for end := time.Now().Add(s.duration); reading && time.Now().Before(end); {
				readers.Go(read)
				time.Sleep(50 * time.Millisecond)
			}
			return nil
		})
		result, err := s.commitOrders(s.timedLoad(s.door.DoorURL), hotOrder)
		if err := errors.Join(err, readers.Wait()); err != nil {
			return nil, err
		}
		result["lists"] = float64(lists.Load())
		return result, nil
	}
}

// unknownPage asks for the page of a sale that does not exist. Each request has a new slug.
func unknownPage(v *crowd.Visitor, n int, _ []string) error {
	return want(v.Browse("invented-"+strconv.Itoa(n)), string(sale.SaleNotFound))
}

// erasure measures how long it takes to erase all buyers of a closed sale. Each buyer's order has metadata.
func erasure(s *scenarioRun) (figures, error) {
	const buyers = 100_000
	ending := hotSale()
	ending.PaymentWindow = 0 // orders need no payment, so the sale can close without waiting for payments
	if err := s.open(ending); err != nil {
		return nil, err
	}
	_, err := s.commitOrders(countedLoad(s.door.DoorURL, buyers), func(n int) crowd.Order {
		o := hotOrder(n)
		o.Fields = withMetadataOf(200)
		return o
	})
	if err := errors.Join(err, s.closeSale(ending.Slug)); err != nil {
		return nil, err
	}
	start := time.Now()
	request := client.Request{Method: http.MethodPost, Path: client.Path("sales", ending.Slug, "erasure")}
	if _, err := client.Send[wire.Erased](s.ctx, s.admin, request, wire.SaleErasure{}); err != nil {
		return nil, err
	}
	result := figures{"seconds": time.Since(start).Seconds()}
	return result, s.await(`SELECT COUNT(*) FROM orders WHERE buyer LIKE 'erased-%' AND metadata IS NULL`, buyers)
}
