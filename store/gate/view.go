package gate

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// View is a snapshot of a gate.
type View struct {
	Status
	Now              time.Time // the time on Redis's clock, which decides when the sale starts and ends
	StartsAt, EndsAt time.Time
	Paused, Hidden   bool
	Orders           int64
	Queued           int64         // the number of orders that are not recorded in the ledger yet
	OldestQueuedAge  time.Duration // how long the oldest queued order has waited
	Items, Pools     map[string]Stock

	settings string
}

// HasSettings reports whether the gate's settings match s. It compares only the settings that the scripts use.
func (v View) HasSettings(s sale.Settings) bool { return v.settings == codec.GateSettings(s) }

// RecordedBefore returns the time at which the gate accepted the oldest order that is not recorded yet. All orders
// accepted before that time are in the ledger. If every order is recorded, the result is the current time.
func (v View) RecordedBefore() time.Time { return v.Now.Add(-v.OldestQueuedAge) }

// Stock is the gate's record of an item or a pool.
type Stock struct {
	sale.Units
	terms string
}

// HasTermsOf reports whether the gate's record has the same stock, limit, paused flag, price and pools as the item.
func (s Stock) HasTermsOf(item sale.Item) bool { return s.terms == itemTerms(item) }

// itemTerms encodes an item's stock, limit, paused flag, price and pools for the gate. The pool names come last,
// because an item can have any number of pools.
func itemTerms(i sale.Item) string {
	return fmt.Sprintf("%d\t%d\t%s\t%d\t%s", i.Stock, i.LimitPerBuyer, flag(i.Paused), i.Price, string(i.Pools))
}

func (s Stock) pools() sale.PoolNames {
	const fieldsBefore = 4
	rest := s.terms
	for range fieldsBefore {
		_, rest, _ = strings.Cut(rest, "\t")
	}
	return sale.PoolNames(rest)
}

// Supply returns two counts for an item: the units that can be ordered now, and the units that no confirmed order
// holds. If the item shares a pool of stock with other items, the units in that pool limit both counts.
func (v View) Supply(sku string) sale.Supply {
	item := v.Items[sku]
	supply := item.Supply()
	for name := range item.pools().All() {
		supply = supply.Within(v.Pools[name].Units)
	}
	return supply
}

// View reads a snapshot of a gate, without its items and pools.
func (g *Gate) View(ctx context.Context, slug string) (View, error) {
	return g.readView(ctx, slug, false)
}

// ViewWithItems reads a snapshot of a gate, including its items and pools.
func (g *Gate) ViewWithItems(ctx context.Context, slug string) (View, error) {
	return g.readView(ctx, slug, true)
}

// viewSummary is the second list in the reply of view.lua. The field "Now" is the time on Redis's clock. The field
// "Waited" is how long the oldest unrecorded order has waited. Both fields are in milliseconds.
type viewSummary struct {
	Now      int64  `redis:"now"`
	Orders   int64  `redis:"orders"`
	Queued   int64  `redis:"queued"`
	Waited   int64  `redis:"waited"`
	Settings string `redis:"settings"`
}

func (g *Gate) readView(ctx context.Context, slug string, withItems bool) (View, error) {
	return parseView(slug, g.run(ctx, "view.lua", slug, arguments{flag(withItems)}))
}

// ViewsWithItems reads the gates of several sales in one round trip. If a gate cannot be read, its view is empty, and
// the error is the error for one such gate.
func (g *Gate) ViewsWithItems(ctx context.Context, slugs []string) (views map[string]View, err error) {
	calls := make([]call, len(slugs))
	for i, slug := range slugs {
		calls[i] = call{slug: slug, args: arguments{flag(true)}}
	}
	g.runAll(ctx, "view.lua", calls)

	views = make(map[string]View, len(slugs))
	for _, c := range calls {
		view, failure := parseView(c.slug, c.reply)
		views[c.slug] = view
		err = cmp.Or(err, failure)
	}
	return views, err
}

func parseView(slug string, result *redis.Cmd) (View, error) {
	reply, err := result.Slice()
	if err != nil {
		return View{}, err
	}
	statusList, summaryList, itemList, poolList := reply[0], reply[1], reply[2], reply[3]
	status, err := readStatus(statusList, nil)
	if err != nil {
		return View{}, err
	}
	summary, err := scanPairs[viewSummary](summaryList)
	var s sale.Settings
	if err == nil && summary.Settings != "" {
		s, err = codec.ReadGateSettings(summary.Settings)
	}
	if err != nil {
		return View{}, damagedRecordError("the settings of "+slug, err)
	}
	pools, err := readStocks("pool", poolList)
	if err != nil {
		return View{}, err
	}
	items, err := readStocks("item", itemList)
	if err != nil {
		return View{}, err
	}
	return View{
		Status:          status,
		Now:             time.UnixMilli(summary.Now).UTC(),
		StartsAt:        s.StartsAt,
		EndsAt:          s.EndsAt,
		Paused:          s.Paused,
		Hidden:          s.Hidden,
		settings:        summary.Settings,
		Orders:          summary.Orders,
		Queued:          summary.Queued,
		OldestQueuedAge: time.Duration(summary.Waited) * time.Millisecond,
		Items:           items,
		Pools:           pools,
	}, nil
}

func readStocks(kind string, list any) (map[string]Stock, error) {
	records, err := readPairs(list)
	if err != nil {
		return nil, err
	}
	stocks := make(map[string]Stock, len(records))
	for name, record := range records {
		units, terms, err := codec.ReadGateStock(record)
		if err != nil {
			return nil, damagedRecordError(fmt.Sprintf("%s %q", kind, name), err)
		}
		stocks[name] = Stock{Units: units, terms: terms}
	}
	return stocks, nil
}
