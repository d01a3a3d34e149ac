package gate

import (
	"context"
	"fmt"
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
	sale.Units
	terms sale.Item
}

// HasTermsOf reports whether the gate has the item's stock, limit, pause and price.
func (i Item) HasTermsOf(item sale.Item) bool { return terms(i.terms) == terms(item) }

func terms(i sale.Item) string {
	return fmt.Sprintf("%d\t%d\t%s\t%d", i.Stock, i.LimitPerBuyer, flag(i.Paused), i.Price)
}

// Look reads a gate's condition, without its items.
func (g *Gate) Look(ctx context.Context, slug string) (View, error) { return g.look(ctx, slug, false) }

// LookWithItems reads a gate's condition and its items.
func (g *Gate) LookWithItems(ctx context.Context, slug string) (View, error) {
	return g.look(ctx, slug, true)
}

// condition is a part of what look.lua returns. Its times are in milliseconds.
type condition struct {
	Now      int64 `redis:"now"`
	StartsAt int64 `redis:"starts_at"`
	EndsAt   int64 `redis:"ends_at"`
	Paused   bool  `redis:"paused"`
	Hidden   bool  `redis:"hidden"`
	Limit    int64 `redis:"limit"`
	Orders   int64 `redis:"orders"`
	Queued   int64 `redis:"queued"`
	Waited   int64 `redis:"waited"`
}

func (g *Gate) look(ctx context.Context, slug string, withItems bool) (View, error) {
	reply, err := g.run(ctx, "look.lua", slug, arguments{flag(withItems)}).Slice()
	if err != nil {
		return View{}, err
	}
	standingList, conditionList, itemList := reply[0], reply[1], reply[2]
	at, err := readStanding(standingList, nil)
	if err != nil {
		return View{}, err
	}
	c, err := scanPairs[condition](conditionList)
	if err != nil {
		return View{}, damage("the settings of "+slug, err)
	}
	items, err := readItems(itemList)
	if err != nil {
		return View{}, err
	}
	return View{
		Standing: at,
		Now:      time.UnixMilli(c.Now).UTC(),
		StartsAt: time.UnixMilli(c.StartsAt).UTC(),
		EndsAt:   time.UnixMilli(c.EndsAt).UTC(),
		Paused:   c.Paused,
		Hidden:   c.Hidden,
		Limit:    c.Limit,
		Orders:   c.Orders,
		Queued:   c.Queued,
		Waited:   time.Duration(c.Waited) * time.Millisecond,
		Items:    items,
	}, nil
}

func readItems(list any) (map[string]Item, error) {
	records, err := pairs(list)
	if err != nil {
		return nil, err
	}
	items := make(map[string]Item, len(records))
	for sku, record := range records {
		units, terms, err := codec.ReadGateItem(record)
		if err != nil {
			return nil, damage(fmt.Sprintf("item %q", sku), err)
		}
		items[sku] = Item{Units: units, terms: terms}
	}
	return items, nil
}
