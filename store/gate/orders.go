package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// StoredOrder is an order that was read from a gate. Its Status is empty if the gate does not have the order.
type StoredOrder struct {
	sale.Order
	Outlook sale.Outlook
	// Damage is set if the order's record cannot be read.
	Damage error
}

func (g *Gate) readOrder(id sale.OrderID, record string) StoredOrder {
	o, err := codec.ReadGateOrder(id, record)
	if errors.Is(err, codec.ErrLaterVersion) {
		g.OnLaterVersion()
		return StoredOrder{Damage: err}
	}
	if err != nil {
		return StoredOrder{Damage: damagedRecordError("order "+string(id), err)}
	}
	return StoredOrder{Order: o}
}

// readKeyedOrders decodes a script's reply that consists of alternating order keys and order records.
func (g *Gate) readKeyedOrders(slug string, reply []string) []StoredOrder {
	found := make([]StoredOrder, 0, len(reply)/2)
	for pair := range slices.Chunk(reply, 2) {
		key, record := pair[0], pair[1]
		found = append(found, g.readOrder(sale.JoinOrderID(slug, key), record))
	}
	return found
}

// Orders looks up at most [MaxBatch] orders by ID. It also returns the gate's Status, but leaves Status.Token (the
// random ID of the last applied journal entry) empty.
func (g *Gate) Orders(ctx context.Context, slug string, ids []sale.OrderID) (Status, []StoredOrder, error) {
	keys := make(arguments, len(ids))
	for i, id := range ids {
		keys[i] = id.Key()
	}
	reply, err := g.run(ctx, "orders.lua", slug, keys).StringSlice()
	if err != nil {
		return Status{}, nil, err
	}
	phase, seq, records := reply[0], reply[1], reply[2:2+len(ids)]
	status := Status{Phase: Phase(phase)}
	if status.Seq, err = strconv.ParseInt(seq, 10, 64); err != nil {
		return Status{}, nil, damagedRecordError("its journal position", err)
	}
	found := make([]StoredOrder, len(ids))
	for i, record := range records {
		if record != "" {
			found[i] = g.readOrder(ids[i], record)
		}
	}
	for i, outlook := range reply[2+len(ids):] {
		found[i].Outlook.ExceedsStock = strings.HasPrefix(outlook, flag(true))
		if len(outlook) > 1 {
			found[i].Outlook.Ahead = new(parseNumber(outlook[1:]))
		}
	}
	return status, found, nil
}

// Pending returns the sale's reservations, which are the orders that are not recorded yet. It may miss a reservation
// that is made or recorded during the call.
func (g *Gate) Pending(ctx context.Context, slug string) (pending []StoredOrder, err error) {
	err = g.VisitPending(ctx, slug, g.Now().Add(time.Hour), func(page []StoredOrder) error {
		pending = append(pending, page...)
		return nil
	})
	return pending, err
}

// VisitPending calls visit with each page of the unrecorded orders that the gate accepted at or before cutoff, oldest
// first. VisitPending may miss an order that is accepted or recorded during the call.
func (g *Gate) VisitPending(ctx context.Context, slug string, cutoff time.Time, visit func([]StoredOrder) error) error {
	for after := "-inf"; ; {
		reply, err := g.run(ctx, "pending.lua", slug, arguments{after, cutoff.UnixMilli(), MaxBatch}).StringSlice()
		if err != nil || len(reply) == 0 {
			return err
		}
		after = "(" + reply[0]
		if err := visit(g.readKeyedOrders(slug, reply[1:])); err != nil {
			return err
		}
	}
}

// BuyerOrders lists the orders that the gate has for one buyer, oldest first.
type BuyerOrders struct {
	Phase            Phase
	HiddenFromPublic bool // true if the sale is hidden and has not started
	Orders           []sale.Order
	Damage           error // set if one of the orders cannot be read
}

// BuyerOrders returns a buyer's latest orders, up to the limit.
func (g *Gate) BuyerOrders(ctx context.Context, slug, buyer string, limit int) (BuyerOrders, error) {
	lists, err := g.OrdersOfBuyers(ctx, slug, []string{buyer}, limit)
	if err != nil {
		return BuyerOrders{}, err
	}
	return lists[0], lists[0].Damage
}

// OrdersOfBuyers returns the latest orders of each of at most [MaxBatch] buyers, up to the limit for each buyer.
func (g *Gate) OrdersOfBuyers(ctx context.Context, slug string, buyers []string, limit int) ([]BuyerOrders, error) {
	args := append(make(arguments, 0, 1+len(buyers)), limit)
	for _, buyer := range buyers {
		args = append(args, buyer)
	}
	reply, err := g.run(ctx, "buyer_orders.lua", slug, args).StringSlice()
	if err != nil {
		return nil, err
	}
	phase, hidden, rest := Phase(reply[0]), reply[1] == flag(true), reply[2:]
	lists := make([]BuyerOrders, len(buyers))
	for i := range lists {
		list := &lists[i]
		list.Phase, list.HiddenFromPublic = phase, hidden
		for ; rest[0] != ""; rest = rest[2:] {
			found := g.readOrder(sale.JoinOrderID(slug, rest[0]), rest[1])
			list.Orders, list.Damage = append(list.Orders, found.Order), cmp.Or(list.Damage, found.Damage)
		}
		rest = rest[1:]
		slices.Reverse(list.Orders)
	}
	return lists, nil
}

// BuyerKeys returns the keys of up to limit of a buyer's latest orders, oldest first. It reads the keys in small steps,
// so that Redis can serve other requests between the steps.
func (g *Gate) BuyerKeys(ctx context.Context, slug, buyer string, limit int) (keys []string, err error) {
	for after := ""; len(keys) < limit; after = keys[len(keys)-1] {
		step := min(MaxBatch, limit-len(keys))
		page, err := g.run(ctx, "buyer_keys.lua", slug, arguments{buyer, step, after}).StringSlice()
		if redis.HasErrorPrefix(err, "NOTREADY") {
			return nil, sale.ErrRebuilding
		}
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(page, func(key string) bool { return len(key) != sale.KeyLength }) {
			return nil, damagedRecordError("the list of a buyer's orders", codec.ErrMalformed)
		}
		keys = append(keys, page...)
		if len(page) < step {
			break
		}
	}
	slices.Reverse(keys)
	return keys, nil
}

// SalesOfBuyer checks the gates of several sales in one round trip. It returns each sale in whose gate the buyer has an
// order. After an error, the result contains the sales that could be checked.
func (g *Gate) SalesOfBuyer(ctx context.Context, slugs []string, buyer string) (found []string, err error) {
	replies := make([]*redis.BoolCmd, len(slugs))
	g.pipelineByNode(ctx, len(slugs), func(i int) string { return slugs[i] }, func(pipe redis.Pipeliner, i int) {
		replies[i] = pipe.HExists(ctx, g.key(slugs[i], "buyers"), buyer)
	})
	for i, reply := range replies {
		if reply.Val() {
			found = append(found, slugs[i])
		}
		err = cmp.Or(err, reply.Err())
	}
	return found, err
}
