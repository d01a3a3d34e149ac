package gate

import (
	"context"
	"slices"

	"doorbuster/internal/batch"
	"doorbuster/internal/codec"
	"doorbuster/internal/timing"
	"doorbuster/sale"
)

// Apply applies consecutive journal entries to a gate, and returns the gate's new status. It skips entries that the
// gate has already applied. It stops at an entry that does not directly follow the last applied entry. If the gate does
// not exist, entry 1 creates it in the phase Building.
func (g *Gate) Apply(ctx context.Context, slug string, entries ...sale.Entry) (status Status, err error) {
	for len(entries) > 0 {
		first := entries[0]
		status, err = g.applyGroup(ctx, slug, entries[:entriesInNextCall(entries)])
		if err != nil || status.Seq < first.Seq {
			return status, err
		}
		applied := int(status.Seq-first.Seq) + 1
		entries = entries[min(applied, len(entries)):]
	}
	return status, nil
}

// entriesInNextCall returns how many entries, counted from the first, can be sent in one call of apply.lua. One call
// has the same size limits as one journal entry.
//
// An entry that removes an item or a pool starts a new call. The reason is that, within one call, the script updates
// the pools first, then the items, then the orders. Suppose that one entry updates an order, and the next entry removes
// that order's item. If both entries were sent in one call, the script would remove the item too early.
//
// A gap in the entry numbers also starts a new call, because the script looks for a gap only before the first entry of
// a call. A gap can occur when a batch of commands is split into two transactions. Another process may write journal
// entries between the two transactions, and those entries get the missing numbers.
func entriesInNextCall(entries []sale.Entry) int {
	n := batch.Fit(entries, sale.MaxEntryOrders, func(e *sale.Entry) int { return len(e.Changes) })
	n = batch.Fit(entries[:n], sale.MaxEntryBytes, func(e *sale.Entry) int { return sale.SizeOf(e.Changes) })
	for i := 1; i < n; i++ {
		if entries[i].Changes[0].Kind.Removes() || entries[i].Seq != entries[i-1].Seq+1 {
			return i
		}
	}
	return n
}

func (g *Gate) applyGroup(ctx context.Context, slug string, group []sale.Entry) (Status, error) {
	if group[0].Seq == 1 {
		// Add the sale to the Redis set that lists all gates. The set is used to clean up the gates of closed or
		// deleted sales, and to count queued orders for the metrics. Ignore any error, such as an unreachable Redis
		// node, because a worker later adds every missing sale that is not closed.
		registerCtx, cancel := context.WithTimeout(ctx, timing.TimeSlice)
		defer cancel()
		_ = g.Register(registerCtx, slug)
	}
	return readStatus(g.run(ctx, "apply.lua", slug, applyArguments(group)).Result())
}

// Update contains new journal entries of one sale. [Gate.ApplyAll] applies the entries, and sets the fields At and Err.
type Update struct {
	Sale    string
	Entries []sale.Entry

	At  Status // the gate's status after ApplyAll has tried to apply the entries
	Err error
}

// ApplyAll applies the journal entries of several sales in one round trip. A gate is updated only if the first new
// entry directly follows the gate's last applied entry.
func (g *Gate) ApplyAll(ctx context.Context, updates []Update) {
	var calls []call
	var owners []*Update
	for i := range updates {
		for entries := updates[i].Entries; len(entries) > 0; {
			n := entriesInNextCall(entries)
			calls = append(calls, call{slug: updates[i].Sale, args: applyArguments(entries[:n])})
			owners = append(owners, &updates[i])
			entries = entries[n:]
		}
	}
	g.runAll(ctx, "apply.lua", calls)
	for i, update := range owners {
		if update.Err == nil {
			update.At, update.Err = readStatus(calls[i].reply.Result())
		}
	}
}

func applyArguments(group []sale.Entry) arguments {
	first, last := group[0], group[len(group)-1]
	var lists changeLists
	for _, e := range group {
		lists.add(e.Changes)
	}
	args := arguments{first.Seq - 1, first.PreviousToken, last.Seq, last.Token, flag(lists.keepsMetadata)}
	for _, list := range []arguments{
		lists.settings, lists.pools, lists.items, lists.blocked, lists.orders, lists.escrows,
	} {
		args = append(args, len(list))
		args = append(args, list...)
	}
	return args
}

// changeLists contains the argument lists that apply.lua expects. Each list describes one type of change from the
// journal.
type changeLists struct {
	settings, pools, items, blocked, orders, escrows arguments
	keepsMetadata                                    bool
}

func (l *changeLists) add(changes []sale.Change) {
	records := make([]byte, 0, sale.SizeOf(changes))
	l.orders = slices.Grow(l.orders, 2*len(changes))
	for i := range changes {
		c := &changes[i]
		if c.Escrow != "" {
			l.escrows = append(l.escrows, c.Escrow, "")
		}
		switch {
		case c.Kind.HasOrder():
			l.keepsMetadata = l.keepsMetadata || c.KeepsMetadata
			start := len(records)
			records = codec.AppendGateOrder(records, c)
			l.orders = append(l.orders, c.Order.ID.Key(), records[start:])
		case c.Settings != nil:
			l.settings = append(l.settings, "settings", codec.GateSettings(*c.Settings))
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
