package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

const (
	comparisonAccounts = 1000
	comparisonBots     = 360
	comparisonUnits    = 250
	botPhones          = 12 // the number of phones that all bots share
)

// An account is a simulated buyer. The field `arrival` is the time from the start of the sale until the buyer sends an
// order.
type account struct {
	name, phone string
	arrival     time.Duration
}

// mixedCrowd returns simulated bots and people, sorted by arrival time. Bots order almost immediately. People are
// slower, because they must see the button and click it.
func mixedCrowd() []account {
	between := func(shortest, longest time.Duration) time.Duration { return shortest + rand.N(longest-shortest) }
	accounts := make([]account, comparisonAccounts)
	for i := range accounts {
		accounts[i] = account{
			name: fmt.Sprint("person-", i), phone: fmt.Sprint("phone-", i),
			arrival: between(150*time.Millisecond, 2*time.Second),
		}
		if i < comparisonBots {
			accounts[i] = account{
				name: fmt.Sprint("bot-", i), phone: fmt.Sprint("phone-", i%botPhones),
				arrival: between(0, 500*time.Millisecond),
			}
		}
	}
	slices.SortFunc(accounts, func(a, b account) int { return cmp.Compare(a.arrival, b.arrival) })
	return accounts
}

// comparison is one way to run the sale that bots and people compete for.
type comparison struct {
	slug, label string
	hasDraw     bool
	limits      []wire.Limit
}

// compareSales sends the same simulated bots and people to three sales, and prints how many units the bots and the
// people got in each sale.
func (d demo) compareSales(ctx context.Context) error {
	fmt.Printf("\nNext, the same sale runs three times: as first come, first served; as a draw (a raffle); "+
		"and as a draw with a limit of one pair for each phone number.\n%d accounts want %d pairs of shoes. "+
		"Bots order in the first 0.5 s of the sale, and people order in the first 2 s.\n"+
		"Each person has a phone, and the bots share %d phones. This mix is assumed, not measured.\n",
		comparisonAccounts, comparisonUnits, botPhones)
	accounts := mixedCrowd()
	rows := [][]string{
		{"", "", "bots", "people"},
		sharesRow("accounts", wire.Each(accounts, func(a account) string { return a.name })),
	}
	onePerPhone := []wire.Limit{{By: "phone", Units: 1, Required: true}}
	for _, c := range []comparison{
		{slug: "first-come", label: "first-come"},
		{slug: "draw", label: "draw", hasDraw: true},
		{slug: "draw-by-phone", label: "draw, one per phone", hasDraw: true, limits: onePerPhone},
	} {
		winners, err := d.runComparisonSale(ctx, c, accounts)
		if err != nil {
			return err
		}
		rows = append(rows, sharesRow("pairs, "+c.label, winners))
	}
	printTable(rows...)
	drawn, err := client.VerifyDraw(ctx, d.backend.URL+client.Path("sales", "draw"))
	if err != nil {
		return err
	}
	fmt.Printf("Anyone can verify a draw. The first draw had %d buyers, and passed verification.\n", len(drawn.List))
	return nil
}

// runComparisonSale runs a sale for the given accounts, and returns the IDs of the buyers who got a unit.
func (d demo) runComparisonSale(ctx context.Context, c comparison, accounts []account) ([]string, error) {
	slug := c.slug
	definition := demoSale(slug, "Bots and people: "+c.label, time.Hour, 0)
	definition.Limits = c.limits
	definition.LimitPerBuyer = 1
	definition.Items = []wire.NewItem{{SKU: "pair", Price: 12900, Stock: comparisonUnits}}
	if c.hasDraw {
		// This time is a placeholder. DrawNow below starts the draw as soon as all buyers have entered.
		definition.DrawAt = wire.Time(time.Now().Add(30 * time.Minute))
	}
	if _, err := d.admin.CreateSale(ctx, definition); err != nil {
		return nil, err
	}
	drop := crowd.Drop{
		Load: crowd.Load{Doors: []string{d.backend.URL}, Connections: 128, Visits: len(accounts)},
		Sale: slug,
		SKUs: skusOf(definition),
		Token: func(n int) string {
			signer := d.signer
			signer.Identities = map[string]string{"phone": accounts[n].phone}
			return signer.Token(accounts[n].name)
		},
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
