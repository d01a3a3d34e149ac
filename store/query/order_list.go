package query

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/cached"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

const (
	// MaxListed is the maximum number of orders in an [OrderList].
	MaxListed = 10_000
	// PieceBytes is roughly how much JSON the orders from one call of [OrderList.Next] need.
	PieceBytes = 6 << 10
)

// OrderList is the list of one buyer's orders in a sale, oldest first. A short list is read at once. A long list keeps
// only the IDs of its orders in memory, and reads a few orders at a time.
type OrderList struct {
	queries *Queries
	slug    string
	prefix  string // the start of every order's ID
	short   []sale.Order
	rests   string // the rest of the ID of each unread order, with no separators
	size    int
	piece   int // how many orders the next read asks for
}

// IsShort reports whether one call of [OrderList.Next] returns the whole list.
func (l *OrderList) IsShort() bool { return l.size == 0 }

// Len returns the number of orders that have not been read yet.
func (l *OrderList) Len() int { return len(l.short) + len(l.rests)/sale.RestLength }

// Size returns the number of bytes that a long list keeps in memory.
func (l *OrderList) Size() int { return l.size }

// BuyerOrders returns a buyer's latest [MaxListed] orders in a sale, including queued orders.
func (q *Queries) BuyerOrders(ctx context.Context, slug, buyer string, backend bool) (*OrderList, error) {
	deadline := time.Now().Add(timing.Request) // only the rare, slow steps get a context with this deadline
	if err := q.CheckSale(ctx, slug); err != nil {
		return nil, err
	}
	latest, closed, err := q.latestOrders(ctx, slug, buyer, backend, deadline)
	if err != nil || len(latest) < cached.ListedOrders {
		return &OrderList{short: latest}, err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	l := &OrderList{queries: q, slug: slug, prefix: sale.BuyerPrefix(slug, buyer), piece: ordersPerPiece(latest)}
	readKeys := q.gate.BuyerKeys
	if closed {
		readKeys = q.ledger.BuyerKeys
	}
	if err := q.keyReads.Enter(ctx); err != nil {
		return nil, err
	}
	defer q.keyReads.Leave()
	keys, err := readKeys(ctx, slug, buyer, MaxListed)
	for i, key := range keys {
		keys[i] = key[len(key)-sale.RestLength:]
	}
	l.rests = strings.Join(keys, "")
	l.size = len(l.rests)
	return l, err
}

// latestOrders returns up to [cached.ListedOrders] of a buyer's latest orders. The result "closed" is true if the
// orders come from the ledger, because the sale is closed.
func (q *Queries) latestOrders(
	ctx context.Context, slug, buyer string, backend bool, deadline time.Time,
) (orders []sale.Order, closed bool, err error) {
	list, err := q.lists.One(ctx, slug, buyer)
	switch {
	case err != nil || list.Damage != nil:
		return nil, false, cmp.Or(err, list.Damage)
	case list.HiddenFromPublic && !backend && len(list.Orders) == 0:
		// The sale is hidden and has not started. Only buyers who already have an order in the sale may see the sale.
		return nil, false, sale.ErrSaleNotFound
	case list.Phase == gate.Ready:
		return list.Orders, false, nil
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	current, err := q.closedSale(ctx, slug, list.Phase, backend)
	if err != nil {
		return nil, false, err
	}
	orders, err = q.closedList(ctx, current, buyer)
	return orders, true, err
}

func (q *Queries) listBatch(ctx context.Context, slug string, buyers []string) ([]gate.BuyerOrders, error) {
	lists, err := q.gate.OrdersOfBuyers(ctx, slug, buyers, cached.ListedOrders)
	damage := err
	for i := range lists {
		damage = cmp.Or(damage, lists[i].Damage)
	}
	q.gate.MarkDirtyIfDamaged(ctx, slug, damage)
	return lists, err
}

// ordersPerPiece returns how many orders fit into PieceBytes, if the orders are as large as the given sample.
func ordersPerPiece(sample []sale.Order) int {
	const fieldNames = 250 // what an order's JSON needs in addition to sale.Order.Size
	bytes := 0
	for i := range sample {
		bytes += sample[i].Size() + fieldNames
	}
	return max(1, PieceBytes*len(sample)/bytes)
}

// Next returns the next few orders of the list.
func (l *OrderList) Next(ctx context.Context) (orders []sale.Order, err error) {
	if l.IsShort() {
		orders, l.short = l.short, nil
		return orders, nil
	}
	ids := make([]sale.OrderID, min(l.piece, l.Len()))
	for i := range ids {
		ids[i] = sale.OrderID(l.prefix + l.rests[:sale.RestLength])
		l.rests = l.rests[sale.RestLength:]
	}
	if orders, err = l.queries.ordersByID(ctx, l.slug, ids); err == nil {
		l.piece = ordersPerPiece(orders)
	}
	return orders, err
}

// ordersByID returns the orders in the sequence of their IDs. It reads the gate first. If the gate lacks an order, for
// example because the sale is closed, it reads the ledger.
func (q *Queries) ordersByID(ctx context.Context, slug string, ids []sale.OrderID) ([]sale.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.Request)
	defer cancel()
	if err := q.pieceReads.Enter(ctx); err != nil {
		return nil, err
	}
	defer q.pieceReads.Leave()
	_, stored, err := q.gate.Orders(ctx, slug, ids)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(stored, func(o gate.StoredOrder) bool { return o.Status == "" }) {
		orders := make([]sale.Order, len(stored))
		for i := range stored {
			orders[i] = stored[i].Order
		}
		return orders, nil
	}
	recorded, err := q.ledger.Orders(ctx, slug, ids)
	if err != nil {
		return nil, err
	}
	if len(recorded) < len(ids) { // Redis has lost an order that is not recorded yet
		return nil, sale.ErrRebuilding
	}
	slices.SortFunc(recorded, func(a, b ledger.RecordedOrder) int {
		return slices.Index(ids, a.ID) - slices.Index(ids, b.ID)
	})
	return ledger.PlainOrders(recorded)
}
