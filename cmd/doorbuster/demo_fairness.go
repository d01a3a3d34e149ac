package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

const (
	comparisonAccounts = 1000
	comparisonBots     = 360
	comparisonUnits    = 250
)

// account is one of the crowd, who orders so long after the start.
type account struct {
	name    string
	arrival time.Duration
}

// mixedCrowd returns bots, which order at once, and people, who have to see the button and press it. The first to
// arrive is first.
func mixedCrowd() []account {
	between := func(shortest, longest time.Duration) time.Duration { return shortest + rand.N(longest-shortest) }
	accounts := make([]account, comparisonAccounts)
	for i := range accounts {
		accounts[i] = account{name: fmt.Sprint("person-", i), arrival: between(150*time.Millisecond, 2*time.Second)}
		if i < comparisonBots {
			accounts[i] = account{name: fmt.Sprint("bot-", i), arrival: between(0, 500*time.Millisecond)}
		}
	}
	slices.SortFunc(accounts, func(a, b account) int { return cmp.Compare(a.arrival, b.arrival) })
	return accounts
}

// compareSales holds the same drop first come and as a draw, and reads from the ledger who has got the units.
func (d demo) compareSales(ctx context.Context) error {
	fmt.Printf("\nThe same drop twice: %d accounts want %d pairs. Bots order within 0.5 s, and people within 2 s.\n",
		comparisonAccounts, comparisonUnits)
	accounts := mixedCrowd()
	rows := [][]string{
		{"", "", "bots", "people"},
		sharesRow("accounts", wire.Each(accounts, func(a account) string { return a.name })),
	}
	for _, kind := range []string{"first-come", "draw"} {
		winners, err := d.runComparisonSale(ctx, kind, accounts)
		if err != nil {
			return err
		}
		rows = append(rows, sharesRow("pairs, "+kind, winners))
	}
	printTable(rows...)
	drawn, err := client.VerifyDraw(ctx, d.backend.URL+client.Path("sales", "draw"))
	if err != nil {
		return err
	}
	fmt.Printf("Anyone can check that draw of %d lots, and it is sound.\n", len(drawn.List))
	return nil
}

// runComparisonSale returns the buyers who have got a unit.
func (d demo) runComparisonSale(ctx context.Context, slug string, accounts []account) ([]string, error) {
	definition := demoSale(slug, "The drop, "+slug, time.Hour, 0)
	definition.LimitPerBuyer = 1
	definition.Items = []wire.NewItem{{SKU: "pair", Price: 12900, Stock: comparisonUnits}}
	if slug == "draw" {
		definition.DrawAt = wire.Time(time.Now().Add(30 * time.Minute)) // until all have entered, however slowly
	}
	if _, err := d.admin.CreateSale(ctx, definition); err != nil {
		return nil, err
	}
	drop := crowd.Drop{
		Load:    crowd.Load{Doors: []string{d.backend.URL}, Connections: 128, Visits: len(accounts)},
		Sale:    slug,
		SKUs:    skusOf(definition),
		Token:   func(n int) string { return d.signer.Token(accounts[n].name) },
		Arrival: func(n int) time.Duration { return accounts[n].arrival },
	}
	if _, err := sendCrowd(ctx, drop); err != nil {
		return nil, err
	}
	if definition.DrawAt != "" {
		if err := d.admin.DrawNow(ctx, slug); err != nil {
			return nil, err
		}
	}
	soldOut := func(s wire.Sale) bool { return s.Totals.Confirmed == comparisonUnits }
	if _, err := d.admin.Await(ctx, slug, soldOut); err != nil {
		return nil, err
	}
	return d.admin.ExportColumn(ctx, slug, sale.Confirmed, "buyer")
}

func sharesRow(label string, buyers []string) []string {
	bots := 0
	for _, buyer := range buyers {
		if strings.HasPrefix(buyer, "bot-") {
			bots++
		}
	}
	share := func(n int) string { return fmt.Sprintf("%d (%.0f%%)", n, 100*float64(n)/float64(len(buyers))) }
	return []string{"", label, share(bots), share(len(buyers) - bots)}
}
