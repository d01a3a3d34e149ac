package gate

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// StoredOrder is an order as a gate has it. It has no status if the gate does not know it.
type StoredOrder struct {
	sale.Order
	Ahead  *int64 // of one that waits, unless its draw is yet to come
	Damage error  // set if its record cannot be read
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

// readKeyedOrders reads pairs of key and order.
func (g *Gate) readKeyedOrders(slug string, reply []string) []StoredOrder {
	found := make([]StoredOrder, 0, len(reply)/2)
	for pair := range slices.Chunk(reply, 2) {
		key, record := pair[0], pair[1]
		found = append(found, g.readOrder(sale.JoinOrderID(slug, key), record))
	}
	return found
}

// Orders looks up to [MaxBatch] ids. The standing has no token.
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
		return Status{}, nil, damagedRecordError("its position", err)
	}
	found := make([]StoredOrder, len(ids))
	for i, record := range records {
		if record != "" {
			found[i] = g.readOrder(ids[i], record)
		}
	}
	for i, ahead := range reply[2+len(ids):] {
		if ahead != "" {
			found[i].Ahead = new(parseNumber(ahead))
		}
	}
	return status, found, nil
}

// Pending returns every reservation that is pending throughout the call.
func (g *Gate) Pending(ctx context.Context, slug string) (pending []StoredOrder, err error) {
	err = g.VisitPending(ctx, slug, g.Now().Add(time.Hour), func(page []StoredOrder) error {
		pending = append(pending, page...)
		return nil
	})
	return pending, err
}

// VisitPending visits the reservations that were made by that time, the oldest first and a page at a time. It visits
// every such reservation that is pending throughout the call.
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

// BuyerOrders is a buyer's orders at the gate, oldest first.
type BuyerOrders struct {
	Phase            Phase
	HiddenFromPublic bool // the sale is hidden, and has not started
	Orders           []sale.Order
}

// BuyerOrders returns a buyer's latest orders, up to the limit.
func (g *Gate) BuyerOrders(ctx context.Context, slug, buyer string, limit int) (BuyerOrders, error) {
	reply, err := g.run(ctx, "buyer_orders.lua", slug, arguments{buyer, limit}).StringSlice()
	if err != nil {
		return BuyerOrders{}, err
	}
	phase, hidden, keyed := reply[0], reply[1], reply[2:]
	list := BuyerOrders{Phase: Phase(phase), HiddenFromPublic: hidden == flag(true)}
	for _, found := range slices.Backward(g.readKeyedOrders(slug, keyed)) {
		if found.Damage != nil {
			return BuyerOrders{}, found.Damage
		}
		list.Orders = append(list.Orders, found.Order)
	}
	return list, nil
}
