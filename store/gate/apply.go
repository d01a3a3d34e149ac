package gate

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// Apply applies consecutive entries, leaving out those that the gate has, and
// returns where it then stands. It stops at an entry that does not follow the
// gate's position. Entry 1 makes an absent gate, in phase Building.
func (g *Gate) Apply(ctx context.Context, slug string, entries ...sale.Entry) (at Standing, err error) {
	for len(entries) > 0 {
		// Small entries share a call, up to the size of a full one.
		n, changes := 1, entries[0].Changes
		for ; n < len(entries) && len(changes)+len(entries[n].Changes) <= sale.MaxEntryOrders; n++ {
			if n == 1 {
				changes = slices.Clip(changes)
			}
			changes = append(changes, entries[n].Changes...)
		}
		first := entries[0]
		at, err = g.apply(ctx, slug, sale.Position{Seq: first.Seq - 1, Token: first.Follows}, entries[n-1].Position, changes)
		if err != nil || at.Seq < first.Seq {
			return at, err
		}
		entries = entries[min(int(at.Seq-first.Seq)+1, len(entries)):]
	}
	return at, nil
}

func (g *Gate) apply(ctx context.Context, slug string, from, to sale.Position, changes []sale.Change) (Standing, error) {
	if from.Seq == 0 {
		if err := g.Register(ctx, slug); err != nil {
			return Standing{}, err
		}
	}
	var settings, items, blocked arguments
	orders := make(arguments, 0, 2*len(changes))
	text := make([]byte, 0, 96*len(changes))
	for i := range changes {
		switch c := &changes[i]; {
		case c.Kind.OfOrder():
			start := len(text)
			text = codec.AppendOrder(text, c.Order)
			orders = append(orders, c.Order.ID.Key(), text[start:])
		case c.Settings != nil:
			s := c.Settings
			settings = arguments{
				"starts_at", s.StartsAt.UnixMilli(), "ends_at", s.EndsAt.UnixMilli(), "limit", s.LimitPerBuyer,
				"paused", flag(s.Paused), "hidden", flag(s.Hidden), "currency", s.Currency,
			}
		case c.Item != nil:
			items = append(items, c.Item.SKU, terms(*c.Item))
		case c.Buyer != "":
			blocked = append(blocked, c.Buyer, flag(c.Kind == sale.BuyerBlocked))
		}
	}
	args := slices.Concat(arguments{from.Seq, from.Token, to.Seq, to.Token, len(settings)}, settings,
		arguments{len(items)}, items, arguments{len(blocked)}, blocked, arguments{len(orders)}, orders)
	reply, err := g.run(ctx, "apply.lua", slug, args).StringSlice()
	if err != nil {
		return Standing{}, err
	}
	return standing(reply), nil
}

// Open makes a gate that is being built ready after the delay, and reports
// whether it did. It does not if the gate has left the position.
func (g *Gate) Open(ctx context.Context, slug string, at sale.Position, delay time.Duration) (bool, error) {
	return g.run(ctx, "open.lua", slug, arguments{at.Seq, at.Token, delay.Milliseconds()}).Bool()
}

// Reset removes a gate, and reports whether it did. It does not if the gate
// has left the position.
func (g *Gate) Reset(ctx context.Context, slug string, at sale.Position) (bool, error) {
	return g.run(ctx, "reset.lua", slug, arguments{at.Seq, at.Token}).Bool()
}

// Close replaces the gate of a closed sale with a tombstone.
func (g *Gate) Close(ctx context.Context, slug string, head sale.Position) error {
	if err := g.run(ctx, "close.lua", slug, arguments{head.Seq, head.Token}).Err(); err != nil {
		return err
	}
	return g.Unregister(ctx, slug)
}

// Build runs work unless another process is building the gate. The lock only
// saves effort, since every step of a build checks the gate's position, so a
// holder that freezes simply loses it when the lease runs out.
func (g *Gate) Build(ctx context.Context, slug string, lease time.Duration, work func() error) error {
	owner := rand.Text()
	locked, err := g.redis.SetNX(ctx, g.key(slug, "builder"), owner, lease).Result()
	if err != nil {
		return fmt.Errorf("locking the gate of %s: %w", slug, err)
	}
	if !locked {
		return nil
	}
	defer g.run(ctx, "unlock.lua", slug, arguments{owner})
	return work()
}
