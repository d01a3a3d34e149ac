package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"doorbuster/internal/crowd"
	"doorbuster/internal/sale"
	"doorbuster/internal/wire"
)

const demoBuyers, demoSizes, demoUnits = 5000, 5, 500

func demoSale(slug, title string, lasts time.Duration, window int64) (s wire.NewSale, skus []string) {
	now := time.Now()
	s = wire.NewSale{
		Slug: slug, Title: title, Currency: "EUR", StartsAt: wire.Time(now.Add(-time.Second)), EndsAt: wire.Time(now.Add(lasts)),
		LimitPerBuyer: 2, PaymentWindow: window, PaymentGrace: new(int64(0)), ShowStock: true,
	}
	for size := 40; size < 40+demoSizes; size++ {
		item := wire.NewItem{SKU: fmt.Sprint("size-", size), Name: fmt.Sprint("Size ", size), Price: 12900, Stock: demoUnits / demoSizes}
		s.Items, skus = append(s.Items, item), append(skus, item.SKU)
	}
	return s, skus
}

func (d demo) holdSale(ctx context.Context) error {
	definition, skus := demoSale("sample", "Sample drop", time.Hour, 0)
	if _, err := d.admin.CreateSale(ctx, definition); err != nil {
		return err
	}
	fmt.Printf("%d buyers want %d units. Redis and MySQL are embedded stand-ins here; real ones are much faster.\n", demoBuyers, demoUnits)
	drop := crowd.Drop{
		Load: crowd.Load{Doors: []string{d.backend.URL}, Connections: 64, Visits: demoBuyers},
		Sale: definition.Slug, SKUs: skus, Prefix: "buyer-", APIKey: d.backend.Key,
	}
	drop.Token = func(n int) string { return d.signer.Token(drop.Buyer(n)) }
	result, err := sendCrowd(ctx, drop)
	if err != nil {
		return err
	}
	s, err := d.admin.Sale(ctx, definition.Slug)
	if err != nil {
		return err
	}
	refused := result.Count(crowd.Ordering, string(sale.SoldOut))
	fmt.Printf("  sold      %d\n  refused   %d\n  oversold  %d\n  speed     %.0f buyers a second, 99%% answered within %v\n",
		s.Totals.Confirmed, refused, oversold(s), demoBuyers/result.Elapsed.Seconds(), result.Latency(crowd.Ordering, 0.99).Round(time.Millisecond))
	if s.Totals.Confirmed != demoUnits || len(result.Winners) != demoUnits || refused != demoBuyers-demoUnits || oversold(s) != 0 {
		return errors.New("the counts are wrong")
	}
	return nil
}

func oversold(s wire.Sale) (units int64) {
	for _, item := range s.Items {
		units += max(0, item.Unpaid+item.Confirmed-item.Stock)
	}
	return units
}

// sendCrowd runs a drop under a progress bar.
func sendCrowd(ctx context.Context, drop crowd.Drop) (crowd.Result, error) {
	bar := newBar(int64(drop.Visits), "buyers")
	defer bar.Finish()
	drop.Progress = func() { _ = bar.Add(1) }
	return drop.Run(ctx)
}

// newBar returns a progress bar, which shows only on a terminal.
func newBar(total int64, what string, options ...progressbar.Option) *progressbar.ProgressBar {
	info, err := os.Stderr.Stat()
	return progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetDescription(what), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetVisibility(err == nil && info.Mode()&os.ModeCharDevice != 0),
	)...)
}

// invite opens a second sale, and says how to try it.
func (d demo) invite(ctx context.Context) error {
	definition, _ := demoSale("kicks", "Spring drop", 24*time.Hour, 600)
	if _, err := d.admin.CreateSale(ctx, definition); err != nil {
		return err
	}
	fmt.Printf(`
The sale "kicks" is open. Nothing is kept after Ctrl-C.

  asynq's UI  %[2]s/queues/   (any user name, and the admin key as the password)
  API docs    %[1]s/docs

Paste this into another terminal:

export DOORBUSTER_URL=%[1]s DOORBUSTER_ADMIN_URL=%[2]s
export DOORBUSTER_API_KEY=%[3]s
export DOORBUSTER_ADMIN_KEY=%[4]s
export DOORBUSTER_JWT_SECRET=%[5]s
curl -s %[1]s/v1/sales/kicks/orders -H "Authorization: Bearer $DOORBUSTER_API_KEY" -H 'Content-Type: application/json' -H 'Idempotency-Key: first' -d '{"buyer": "ann", "sku": "size-42"}'
curl -s %[1]s/v1/orders/%[6]s -H "Authorization: Bearer $DOORBUSTER_API_KEY" -H 'Prefer: wait=5'
curl -s %[2]s/v1/sales/kicks -H "Authorization: Bearer $DOORBUSTER_ADMIN_KEY"

Ready.
`, d.backend.URL, d.admin.URL, d.backend.Key, d.admin.Key, d.signer.Secret, sale.NewOrderID("kicks", "ann", "first"))
	return nil
}
