package gate

import (
	"context"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// Orders returns an order for each of up to [MaxBatch] ids, with no status if
// the gate does not know it. The standing has no token.
func (g *Gate) Orders(ctx context.Context, slug string, ids []sale.OrderID) (Standing, []sale.Order, error) {
	reply, err := g.run(ctx, "orders.lua", slug, keysOf(ids)).StringSlice()
	if err != nil {
		return Standing{}, nil, err
	}
	orders := make([]sale.Order, len(ids))
	for i, record := range reply[2:] {
		if record == "" {
			continue
		}
		if orders[i], err = linkedOrder(ids[i], record); err != nil {
			return Standing{}, nil, err
		}
	}
	return Standing{Phase(reply[0]), sale.Position{Seq: number(reply[1])}}, orders, nil
}

// Sort returns those of up to [MaxBatch] ids that the gate has seen recorded, and
// those that it does not know. The others are queued.
func (g *Gate) Sort(ctx context.Context, slug string, ids []sale.OrderID) (recorded, unknown []sale.OrderID, err error) {
	letters, err := g.run(ctx, "sort.lua", slug, keysOf(ids)).Text()
	for i, letter := range letters {
		switch letter {
		case 'r':
			recorded = append(recorded, ids[i])
		case '-':
			unknown = append(unknown, ids[i])
		}
	}
	return recorded, unknown, err
}

func keysOf(ids []sale.OrderID) arguments {
	keys := make(arguments, len(ids))
	for i, id := range ids {
		keys[i] = id.Key()
	}
	return keys
}

// Pending returns every reservation that is pending throughout the call. It reads
// from the newest back, since the others move forward as they are recorded.
func (g *Gate) Pending(ctx context.Context, slug string) (map[sale.OrderID]sale.Order, error) {
	count, err := g.redis.ZCard(ctx, g.key(slug, "pending")).Result()
	pending := make(map[sale.OrderID]sale.Order, count)
	for skip := int(count) / MaxBatch * MaxBatch; skip >= 0 && err == nil; skip -= MaxBatch {
		var page []sale.Order
		page, err = g.Overdue(ctx, slug, 0, skip)
		for _, o := range page {
			pending[o.ID] = o
		}
	}
	return pending, err
}

// Overdue returns up to [MaxBatch] of the oldest reservations that have waited
// for the ledger for at least age, after skipping so many.
func (g *Gate) Overdue(ctx context.Context, slug string, age time.Duration, skip int) ([]sale.Order, error) {
	reply, err := g.run(ctx, "overdue.lua", slug, arguments{age.Milliseconds(), skip, MaxBatch}).StringSlice()
	if err != nil {
		return nil, err
	}
	return keyedOrders(slug, reply)
}

func keyedOrders(slug string, pairs []string) (orders []sale.Order, err error) {
	orders = make([]sale.Order, len(pairs)/2)
	for i := range orders {
		if orders[i], err = linkedOrder(sale.JoinOrderID(slug, pairs[2*i]), pairs[2*i+1]); err != nil {
			return nil, err
		}
	}
	return orders, nil
}

func linkedOrder(id sale.OrderID, record string) (sale.Order, error) {
	_, line, _ := strings.Cut(record, "\t")
	return codec.Order(id, line)
}

// Basket is a buyer's orders at the gate, oldest first.
type Basket struct {
	Phase     Phase
	Concealed bool // the sale is hidden, and has not started
	Orders    []sale.Order
}

// Basket returns a buyer's latest orders, up to the limit.
func (g *Gate) Basket(ctx context.Context, slug, buyer string, limit int) (Basket, error) {
	reply, err := g.run(ctx, "buyer.lua", slug, arguments{buyer, limit}).StringSlice()
	if err != nil {
		return Basket{}, err
	}
	orders, err := keyedOrders(slug, reply[2:])
	slices.Reverse(orders)
	return Basket{Phase(reply[0]), reply[1] == "1", orders}, err
}
