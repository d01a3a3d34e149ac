package gate

import (
	"context"
	"slices"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/internal/timing"
	"doorbuster/sale"
)

// Apply applies consecutive entries, leaving out those that the gate has, and returns where it then stands.
// It stops at an entry that does not follow the gate's position. Entry 1 makes an absent gate, in phase Building.
func (g *Gate) Apply(ctx context.Context, slug string, entries ...sale.Entry) (at Standing, err error) {
	for len(entries) > 0 {
		first := entries[0]
		at, err = g.applyRun(ctx, slug, entries[:sharingACall(entries)])
		if err != nil || at.Seq < first.Seq {
			return at, err
		}
		applied := int(at.Seq-first.Seq) + 1
		entries = entries[min(applied, len(entries)):]
	}
	return at, nil
}

// sharingACall returns how many of the first entries are together no larger than a full one. A removal
// comes first in its call, since the script takes all pools before all items, and those before all orders.
func sharingACall(entries []sale.Entry) int {
	changes, size := 0, 0
	for i, e := range entries {
		changes += len(e.Changes)
		size += sale.SizeOf(e.Changes)
		tooLarge := changes > sale.MaxEntryOrders || size > sale.MaxEntryBytes
		if i > 0 && (tooLarge || e.Changes[0].Kind.Removes()) {
			return i
		}
	}
	return len(entries)
}

func (g *Gate) applyRun(ctx context.Context, slug string, run []sale.Entry) (Standing, error) {
	first, last := run[0], run[len(run)-1]
	if first.Seq == 1 {
		// A worker registers any live sale that this misses, as when the registry's node is away.
		briefly, cancel := context.WithTimeout(ctx, timing.Turn)
		defer cancel()
		_ = g.Register(briefly, slug)
	}
	var lists changeLists
	for _, e := range run {
		lists.add(e.Changes)
	}
	args := arguments{first.Seq - 1, first.Follows, last.Seq, last.Token, flag(lists.keepsMetadata)}
	for _, list := range []arguments{lists.settings, lists.pools, lists.items, lists.blocked, lists.orders} {
		args = append(args, len(list))
		args = append(args, list...)
	}
	return readStanding(g.run(ctx, "apply.lua", slug, args).Result())
}

// changeLists is changes as apply.lua takes them.
type changeLists struct {
	settings, pools, items, blocked, orders arguments
	keepsMetadata                           bool
}

func (l *changeLists) add(changes []sale.Change) {
	records := make([]byte, 0, sale.SizeOf(changes))
	l.orders = slices.Grow(l.orders, 2*len(changes))
	for i := range changes {
		c := &changes[i]
		switch {
		case c.Kind.OfOrder():
			l.keepsMetadata = l.keepsMetadata || c.KeepsMetadata
			start := len(records)
			records = codec.AppendGateOrder(records, c)
			l.orders = append(l.orders, c.Order.ID.Key(), records[start:])
		case c.Settings != nil:
			l.settings = append(l.settings, settingsFields(*c.Settings)...)
		case c.Draw != nil:
			l.settings = append(l.settings, "lot_key", c.Draw.LotKey, "placed", flag(c.Draw.Placed))
		case c.Kind == sale.ItemRemoved:
			l.items = append(l.items, c.Item.SKU, "")
		case c.Kind == sale.PoolRemoved:
			l.pools = append(l.pools, c.Pool.Name, "")
		case c.Item != nil:
			l.items = append(l.items, c.Item.SKU, itemTerms(*c.Item))
		case c.Pool != nil:
			l.pools = append(l.pools, c.Pool.Name, c.Pool.Stock)
		case c.Buyer != "":
			l.blocked = append(l.blocked, c.Buyer, flag(c.Kind == sale.BuyerBlocked))
		}
	}
}

// settingsFields returns those of a sale's settings that the scripts go by.
func settingsFields(s sale.Settings) arguments {
	return arguments{
		"starts_at", s.StartsAt.UnixMilli(),
		"ends_at", s.EndsAt.UnixMilli(),
		"limit", s.LimitPerBuyer,
		"max_lines", s.MaxLines,
		"buyer_metadata", flag(s.BuyerMetadata),
		"waiting_list", flag(s.WaitingList),
		"draw_at", millisOf(s.DrawAt),
		"early_at", millisOf(s.EarlyStartsAt),
		"early_scope", s.EarlyScope,
		"paused", flag(s.Paused),
		"hidden", flag(s.Hidden),
		"currency", s.Currency,
	}
}

// millisOf returns a time as the scripts have it, for which 0 is none.
func millisOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
