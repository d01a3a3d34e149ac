package intake

import (
	"sync"

	"doorbuster/sale"
)

// maxReplays is the maximum number of orders in a [replaySet]. A full set is emptied, which is harmless. The set only
// keeps the door from writing yet another receipt each time that a buyer repeats an order request.
const maxReplays = 50_000

// replaySet remembers the queued orders for which this door has already written an extra receipt. A door writes an
// extra receipt when a buyer repeats an order request, in case the first receipt was never written.
type replaySet struct {
	mu   sync.Mutex
	seen map[reservationKey]bool
}

// reservationKey identifies one reservation (an order that the gate has accepted). The order ID alone is not enough. If
// Redis loses a reservation and the buyer retries, the gate makes a second reservation with the same order ID.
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
