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

const (
	demoBuyers = 5000
	demoSizes  = 5
	demoUnits  = 500
)

func demoSale(slug, title string, lasts time.Duration, paymentWindow int64) wire.NewSale {
	now := time.Now()
	s := wire.NewSale{
		Slug:          slug,
		Title:         title,
		Currency:      "EUR",
		StartsAt:      wire.Time(now.Add(-time.Second)),
		EndsAt:        wire.Time(now.Add(lasts)),
		LimitPerBuyer: 2,
		PaymentWindow: paymentWindow,
		ShowStock:     true,
	}
	for size := 40; size < 40+demoSizes; size++ {
		s.Items = append(s.Items, wire.NewItem{
			SKU:   fmt.Sprint("size-", size),
			Name:  fmt.Sprint("Size ", size),
			Price: 12900,
			Stock: demoUnits / demoSizes,
		})
	}
	return s
}

// runSampleSale runs a sale until all units are sold. One in ten accepted orders is left unpaid. The unpaid orders
// expire, and new buyers order the freed units. The final counts are read from the ledger.
func (d demo) runSampleSale(ctx context.Context) error {
	const paymentWindow = 2
	definition := demoSale("sample", "Sample drop", time.Hour, paymentWindow)
	// On a slow machine, a buyer could miss the short payment window. So add a long grace period, which keeps orders
	// from expiring while the buyers are still ordering and paying.
	definition.PaymentGrace = new(int64(3600))
	if _, err := d.admin.CreateSale(ctx, definition); err != nil {
		return err
	}

	fmt.Printf("%d buyers want %d units. ", demoBuyers, demoUnits)
	fmt.Println("This demo uses built-in substitutes for Redis and MySQL. The real servers are much faster.")
	buyers := d.newDrop(definition, "buyer-", demoBuyers)
	buyers.Pays = func(winner int) bool { return winner%10 != 0 }
	first, s, err := d.sendWave(ctx, buyers)
	if err != nil {
		return err
	}
	refused := first.Count(crowd.Ordering, string(sale.SoldOut))
	perSecond := demoBuyers / first.Elapsed.Seconds()
	p99 := first.Latency(crowd.Ordering, 0.99).Round(time.Millisecond)
	fmt.Printf("  ordered   %d\n", len(first.Winners))
	fmt.Printf("  refused   %d\n", refused)
	fmt.Printf("  paid      %d\n", s.Totals.Confirmed)
	fmt.Printf("  speed     %.0f buyers per second; 99%% of them had a response within %v\n", perSecond, p99)

	fmt.Printf("The remaining orders are not paid within %d seconds, so they expire. ", paymentWindow)
	fmt.Println("The units of the expired orders go back on sale, and new buyers order those units.")
	if err := d.expireUnpaid(ctx, definition.Slug); err != nil {
		return err
	}
	latecomers := d.newDrop(definition, "latecomer-", demoBuyers/5)
	latecomers.Pays = func(int) bool { return true }
	second, s, err := d.sendWave(ctx, latecomers)
	if err != nil {
		return err
	}
	fmt.Printf("  expired   %d\n", s.Totals.Expired)
	fmt.Printf("  resold    %d\n", len(second.Winners))
	fmt.Println("Final counts in the database:")
	fmt.Printf("  sold      %d\n", s.Totals.Confirmed)
	fmt.Printf("  oversold  %d\n", oversold(s))

	soldExactly := s.Totals.Confirmed == demoUnits && oversold(s) == 0
	otherCountsMatch := s.Totals.Expired == demoUnits/10 && refused == demoBuyers-demoUnits
	if !soldExactly || !otherCountsMatch {
		return errors.New("the sample sale did not end with the expected counts")
	}
	return nil
}

// newDrop prepares a simulation in which many buyers order from the sale. Each buyer uses a separate buyer token.
func (d demo) newDrop(s wire.NewSale, prefix string, buyers int) crowd.Drop {
	drop := crowd.Drop{
		Load:   crowd.Load{Doors: []string{d.backend.URL}, Connections: 64, Visits: buyers},
		Sale:   s.Slug,
		SKUs:   skusOf(s),
		Prefix: prefix,
		APIKey: d.backend.Key,
	}
	drop.Token = func(n int) string { return d.signer.Token(drop.Buyer(n)) }
	return drop
}

func skusOf(s wire.NewSale) []string {
	return wire.Each(s.Items, func(item wire.NewItem) string { return item.SKU })
}

// sendWave runs a simulation in which many buyers place orders. It returns the result of the simulation, and the state
// of the sale afterwards.
func (d demo) sendWave(ctx context.Context, drop crowd.Drop) (crowd.Result, wire.Sale, error) {
	result, err := sendCrowd(ctx, drop)
	if err != nil {
		return result, wire.Sale{}, err
	}
	s, err := d.admin.Sale(ctx, drop.Sale)
	return result, s, err
}

// expireUnpaid sets the grace period to 0, so that the unpaid orders expire. It waits until their units are back on
// sale. The function also sets the payment window for new orders to ten minutes.
func (d demo) expireUnpaid(ctx context.Context, slug string) error {
	change := wire.SaleChange{PaymentWindow: new(int64(600)), PaymentGrace: new(int64(0))}
	if _, err := d.admin.ChangeSale(ctx, slug, change); err != nil {
		return err
	}
	_, err := d.admin.Await(ctx, slug, func(s wire.Sale) bool { return available(s) == demoUnits-s.Totals.Confirmed })
	return err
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
