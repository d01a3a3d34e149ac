package rig

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"doorbuster/internal/wire"
)

// Described gives a sale and its first item a value in each descriptive field, and lists the sale in the calendar.
func Described(s *wire.NewSale) {
	s.Description = "First line\n<b>Second</b> line"
	s.ImageURL = "https://shop.example/sale.jpg"
	s.Listed = true
	s.Metadata = wire.TextsOf(map[string]string{"seller": "acme"})
	s.Items[0].ImageURL = "https://shop.example/item.jpg"
	s.Items[0].RegularPrice = 15000
	s.Items[0].Metadata = wire.TextsOf(map[string]string{"shelf": "7"})
}

// Limits sets a sale's limits by identity and across sales.
func Limits(limits ...wire.Limit) func(*wire.NewSale) {
	return func(s *wire.NewSale) { s.Limits = limits }
}

// Identities returns a set of identities from pairs of a name and a value.
func Identities(pairs ...string) wire.Texts {
	values := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		values[pair[0]] = pair[1]
	}
	return wire.TextsOf(values)
}

// OrderAs orders one shoe in the given sale, with identities in the format of [Identities].
func (s *Shop) OrderAs(slug, buyer string, identities ...string) Reply {
	s.t.Helper()
	order := wire.NewOrder{Buyer: &buyer, SKU: "shoe", Identities: Identities(identities...)}
	return s.Backend.Order(slug, rand.Text(), JSON(order))
}

// CloseSale ends a sale, and waits until it is closed and a worker has added it to the indexes of closed sales.
func (s *Shop) CloseSale(slug string) {
	s.t.Helper()
	end := wire.SaleChange{EndsAt: new(wire.Time(time.Now().Add(-time.Minute)))}
	s.Admin.Do("PATCH /v1/sales/"+slug, JSON(end)).Is("200")
	Eventually(s.t, slug+" is archived", func() bool {
		return s.Count(`SELECT archived FROM sales WHERE slug = ?`, slug) == 1
	})
}

// ReadFeed reads an event feed until it gets an empty page. The path must contain a query. ReadFeed returns the events,
// and the cursor for later events.
func (s *Shop) ReadFeed(path, after string) (events []wire.Event, next string) {
	s.t.Helper()
	for {
		page := Decode[wire.Events](s.Backend.Get(path + "&after=" + after))
		if after = page.Next; len(page.Events) == 0 {
			return events, after
		}
		events = append(events, page.Events...)
	}
}

// AwaitFeed waits until the feed of all sales has at least n events of the given types, and returns those events.
func (s *Shop) AwaitFeed(types string, n int) (events []wire.Event) {
	s.t.Helper()
	Eventually(s.t, fmt.Sprint("the feed has ", n, " events of the types ", types), func() bool {
		events, _ = s.ReadFeed("/v1/events?types="+types, "")
		return len(events) >= n
	})
	return events
}
