package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

const demoBuyers, demoSizes, demoUnits = 5000, 5, 500

func demoSale(slug, title string, lasts time.Duration, window int64) (s wire.NewSale, skus []string) {
	now := time.Now()
	s = wire.NewSale{
		Slug: slug, Title: title, Currency: "EUR", StartsAt: wire.Time(now.Add(-time.Second)), EndsAt: wire.Time(now.Add(lasts)),
		LimitPerBuyer: 2, PaymentWindow: window, ShowStock: true,
	}
	for size := 40; size < 40+demoSizes; size++ {
		item := wire.NewItem{SKU: fmt.Sprint("size-", size), Name: fmt.Sprint("Size ", size), Price: 12900, Stock: demoUnits / demoSizes}
		s.Items, skus = append(s.Items, item), append(skus, item.SKU)
	}
	return s, skus
}

// holdSale sells out, lets every tenth winner's order expire, and sells those
// units again. Its counts are read back from the ledger.
func (d demo) holdSale(ctx context.Context) error {
	const window, abandoned = 2, demoUnits / 10
	definition, skus := demoSale("sample", "Sample drop", time.Hour, window)
	definition.PaymentGrace = new(int64(3600)) // until the first wave is through, however slow the machine
	if _, err := d.admin.CreateSale(ctx, definition); err != nil {
		return err
	}
	drop := crowd.Drop{
		Load: crowd.Load{Doors: []string{d.backend.URL}, Connections: 64, Visits: demoBuyers},
		Sale: definition.Slug, SKUs: skus, Prefix: "buyer-", APIKey: d.backend.Key,
		Pays: func(winner int) bool { return winner%10 != 0 },
	}
	drop.Token = func(n int) string { return d.signer.Token(drop.Buyer(n)) }

	fmt.Printf("%d buyers want %d units. Redis and MySQL are embedded stand-ins here; real ones are much faster.\n", demoBuyers, demoUnits)
	first, s, err := d.wave(ctx, drop)
	if err != nil {
		return err
	}
	refused := first.Count(crowd.Ordering, string(sale.SoldOut))
	fmt.Printf("  ordered   %d\n  refused   %d\n  paid      %d\n  speed     %.0f buyers a second, 99%% answered within %v\n",
		len(first.Winners), refused, s.Totals.Confirmed, demoBuyers/first.Elapsed.Seconds(), first.Latency(crowd.Ordering, 0.99).Round(time.Millisecond))

	fmt.Printf("The other winners have %d seconds to pay, and do not. Their units go back on sale, and more buyers come.\n", window)
	if _, err = d.admin.ChangeSale(ctx, drop.Sale, wire.SaleChange{PaymentWindow: new(int64(600)), PaymentGrace: new(int64(0))}); err != nil {
		return err
	}
	if _, err = d.admin.Await(ctx, drop.Sale, func(s wire.Sale) bool { return available(s) == demoUnits-s.Totals.Confirmed }); err != nil {
		return err
	}
	drop.Prefix, drop.Visits, drop.Pays = "latecomer-", demoBuyers/5, func(int) bool { return true }
	second, s, err := d.wave(ctx, drop)
	if err != nil {
		return err
	}
	fmt.Printf("  expired   %d\n  resold    %d\nIn the ledger:\n  sold      %d\n  oversold  %d\n",
		s.Totals.Expired, len(second.Winners), s.Totals.Confirmed, oversold(s))
	if s.Totals.Confirmed != demoUnits || s.Totals.Expired != abandoned || refused != demoBuyers-demoUnits || oversold(s) != 0 {
		return errors.New("the counts are wrong")
	}
	return nil
}

func (d demo) wave(ctx context.Context, drop crowd.Drop) (crowd.Result, wire.Sale, error) {
	result, err := sendCrowd(ctx, drop)
	if err != nil {
		return result, wire.Sale{}, err
	}
	s, err := d.admin.Sale(ctx, drop.Sale)
	return result, s, err
}

func available(s wire.Sale) (units int64) {
	for _, item := range s.Items {
		units += item.Available
	}
	return units
}

func oversold(s wire.Sale) (units int64) {
	for _, item := range s.Items {
		units += max(0, item.Unpaid+item.Confirmed-item.Stock)
	}
	return units
}

// invite opens a second sale, and says how to try it.
func (d demo) invite(ctx context.Context) error {
	definition, _ := demoSale("kicks", "Spring drop", 24*time.Hour, 600)
	if _, err := d.admin.CreateSale(ctx, definition); err != nil {
		return err
	}
	fmt.Printf(`
The sale "kicks" is open. Nothing is kept after Ctrl-C.

  Console     %[2]s/   (any user name, and the admin key as the password)
  asynq's UI  %[2]s/queues/
  API docs    %[1]s/docs

Paste this into another terminal:

export DOORBUSTER_URL=%[1]s DOORBUSTER_ADMIN_URL=%[2]s
export DOORBUSTER_API_KEY=%[3]s
export DOORBUSTER_ADMIN_KEY=%[4]s
export DOORBUSTER_JWT_SECRET=%[5]s
curl -sw '\n' %[1]s/v1/sales/kicks/orders -H "Authorization: Bearer $DOORBUSTER_API_KEY" -H 'Content-Type: application/json' -H 'Idempotency-Key: first' -d '{"buyer": "ann", "sku": "size-42"}'
curl -sw '\n' %[1]s/v1/orders/%[6]s -H "Authorization: Bearer $DOORBUSTER_API_KEY" -H 'Prefer: wait=5'
curl -sw '\n' %[2]s/v1/sales/kicks -H "Authorization: Bearer $DOORBUSTER_ADMIN_KEY"

Ready.
`, d.backend.URL, d.admin.URL, d.backend.Key, d.admin.Key, d.signer.Secret, sale.NewOrderID("kicks", "ann", "first"))
	return nil
}
