package intake

import (
	"sync"

	"doorbuster/sale"
)

// maxReplays limits the number of replayed orders that a door remembers. Forgetting an order only causes one extra
// receipt.
const maxReplays = 50_000

// replaySet contains the queued orders for which this door has already written a receipt because of a replay.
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
