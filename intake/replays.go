package intake

import (
	"sync"

	"doorbuster/sale"
)

// maxReplays limits the size of a [replaySet], in which a door remembers the orders whose request was repeated. If the
// door forgets an order and the request is repeated again, the only cost is one extra receipt.
const maxReplays = 50_000

// replaySet remembers queued orders whose request was repeated. This door has already written an extra receipt for each
// of these orders.
type replaySet struct {
	mu   sync.Mutex
	seen map[reservationKey]bool
}

// reservationKey identifies one reservation. The order ID alone is not unique. If Redis loses a reservation, the
// buyer's retry makes a second reservation with the same order ID.
type reservationKey struct {
	id         sale.OrderID
	reservedAt int64
}

func keyOf(o sale.Order) reservationKey {
	return reservationKey{id: o.ID, reservedAt: o.CreatedAt.UnixMilli()}
}

func (s *replaySet) has(o sale.Order) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen[keyOf(o)]
}

func (s *replaySet) add(o sale.Order) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil || len(s.seen) >= maxReplays {
		s.seen = map[reservationKey]bool{}
	}
	s.seen[keyOf(o)] = true
}
