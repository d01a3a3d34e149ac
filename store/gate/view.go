package gate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// View is a gate's condition at one instant.
type View struct {
	Standing
	Now              time.Time // by Redis's clock, which decides the window
	StartsAt, EndsAt time.Time
	Paused, Hidden   bool
	Limit            int64
	Orders           int64
	Queued           int64         // orders that the ledger has not seen
	Waited           time.Duration // by the oldest of those
	Items            map[string]Item
}

// Item is an item at the gate.
type Item struct {
	Units
	terms string
}

// Defines reports whether the gate has the item's stock, limit, pause and price.
func (i Item) Defines(item sale.Item) bool { return i.terms == terms(item) }

func terms(i sale.Item) string {
	return fmt.Sprintf("%d\t%d\t%s\t%d", i.Stock, i.LimitPerBuyer, flag(i.Paused), i.Price)
}

// Units is an item's stock at the gate, and what holds it.
type Units struct{ Stock, Queued, Unpaid, Confirmed int64 }

// Available returns the units on sale now.
func (u Units) Available() int64 { return max(0, u.Stock-u.Queued-u.Unpaid-u.Confirmed) }

// Availability returns what a storefront is told of the units.
func (u Units) Availability() sale.Availability {
	switch {
	case u.Available() > 0:
		return sale.InStock
	case u.Stock > u.Confirmed:
		return sale.Held
	}
	return sale.Gone
}

// Look reads a gate's condition, without its items.
func (g *Gate) Look(ctx context.Context, slug string) (View, error) { return g.look(ctx, slug, false) }

// LookWithItems reads a gate's condition and its items.
func (g *Gate) LookWithItems(ctx context.Context, slug string) (View, error) {
	return g.look(ctx, slug, true)
}

func (g *Gate) look(ctx context.Context, slug string, withItems bool) (View, error) {
	r, err := g.run(ctx, "look.lua", slug, arguments{flag(withItems)}).StringSlice()
	if err != nil {
		return View{}, err
	}
	const header = 12
	v := View{
		Standing: standing(r), Now: instant(r[3]), StartsAt: instant(r[4]), EndsAt: instant(r[5]),
		Paused: r[6] == "1", Hidden: r[7] == "1", Orders: number(r[8]), Queued: number(r[9]), Limit: number(r[11]),
		Items: make(map[string]Item, (len(r)-header)/2),
	}
	if v.Queued > 0 {
		v.Waited = v.Now.Sub(instant(r[10]))
	}
	for i := header; i < len(r); i += 2 {
		f := strings.SplitN(r[i+1], "\t", 4)
		if len(f) < 4 {
			return View{}, fmt.Errorf("reading an item of %s: %w", slug, codec.ErrMalformed)
		}
		stock, _, _ := strings.Cut(f[3], "\t")
		v.Items[r[i]] = Item{Units{Queued: number(f[0]), Unpaid: number(f[1]), Confirmed: number(f[2]), Stock: number(stock)}, f[3]}
	}
	return v, nil
}
