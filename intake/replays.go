package intake

import (
	"sync"

	"doorbuster/sale"
)

// maxReplays bounds the replays that a door remembers. Forgetting one costs only another receipt.
const maxReplays = 50_000

// replays is the queued orders whose replay this door has given a receipt.
type replays struct {
	mu   sync.Mutex
	seen map[reservationKey]bool
}

// reservationKey tells an order from a later one with its id, which Redis has made after forgetting the first.
type reservationKey struct {
	id         sale.OrderID
	reservedAt int64
}

func keyOf(o sale.Order) reservationKey {
	return reservationKey{id: o.ID, reservedAt: o.CreatedAt.UnixMilli()}
}

func (r *replays) has(o sale.Order) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen[keyOf(o)]
}

func (r *replays) add(o sale.Order) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen == nil || len(r.seen) >= maxReplays {
		r.seen = map[reservationKey]bool{}
	}
	r.seen[keyOf(o)] = true
}
