package client

import (
	"context"
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/text/encoding/unicode"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Now returns the server's current time, rounded down to a whole second.
func (c Client) Now(ctx context.Context) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	response, err := c.Open(ctx, Request{Method: http.MethodGet, Path: "/healthz"})
	if err != nil {
		return time.Time{}, err
	}
	defer response.Body.Close()
	return http.ParseTime(response.Header.Get("Date"))
}

func (c Client) CreateSale(ctx context.Context, s wire.NewSale) (wire.Sale, error) {
	return Send[wire.Sale](ctx, c, Request{Method: http.MethodPost, Path: Path("sales")}, s)
}

// Sale returns a sale from the admin API, including the sale's stock and totals.
func (c Client) Sale(ctx context.Context, slug string) (wire.Sale, error) {
	return Get[wire.Sale](ctx, c, Path("sales", slug))
}

// Sales lists the sales that match the query, without their items.
func (c Client) Sales(ctx context.Context, query url.Values) (wire.Sales, error) {
	return Get[wire.Sales](ctx, c, Path("sales")+"?brief=true&"+query.Encode())
}

// Audit asks the server to check that a sale's data is consistent.
func (c Client) Audit(ctx context.Context, slug string) (wire.Audit, error) {
	return Get[wire.Audit](ctx, c, Path("sales", slug, "audit"))
}

// ChangeSale applies the fields that are set in `change`, and returns the updated sale.
func (c Client) ChangeSale(ctx context.Context, slug string, change wire.SaleChange) (wire.Sale, error) {
	return Send[wire.Sale](ctx, c, Request{Method: http.MethodPatch, Path: Path("sales", slug)}, change)
}

// DrawNow sets a sale's draw_at to the server's current time, so that a worker makes the draw immediately.
func (c Client) DrawNow(ctx context.Context, slug string) error {
	now, err := c.Now(ctx)
	if err != nil {
		return err
	}
	_, err = c.ChangeSale(ctx, slug, wire.SaleChange{DrawAt: wire.Removable{Text: new(wire.Time(now))}})
	return err
}

// ExportColumn downloads a sale's orders as a CSV file, and returns the values of one column. The file contains only
// orders with the given status.
func (c Client) ExportColumn(ctx context.Context, slug string, status sale.Status, column string) ([]string, error) {
	path := Path("sales", slug, "orders.csv") + "?status=" + string(status)
	response, err := c.Open(ctx, Request{Method: http.MethodGet, Path: path})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	rows, err := csv.NewReader(unicode.UTF8BOM.NewDecoder().Reader(response.Body)).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 || !slices.Contains(rows[0], column) {
		return nil, fmt.Errorf("the export has no column %s", column)
	}
	at := slices.Index(rows[0], column)
	return wire.Each(rows[1:], func(row []string) string { return row[at] }), nil
}

// Await polls a sale until the function `done` returns true, a request fails, or ctx ends.
func (c Client) Await(ctx context.Context, slug string, done func(wire.Sale) bool) (wire.Sale, error) {
	delays := backoff.ExponentialBackOff{
		InitialInterval: 5 * time.Millisecond,
		Multiplier:      1.25,
		MaxInterval:     250 * time.Millisecond,
	}
	for {
		s, err := c.Sale(ctx, slug)
		if err != nil || done(s) {
			return s, err
		}
		select {
		case <-time.After(delays.NextBackOff()):
		case <-ctx.Done():
			return s, ctx.Err()
		}
	}
}
