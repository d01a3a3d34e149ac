package intake

import (
	"sync"

	"doorbuster/sale"
)

// maxReplays bounds the replays that a door remembers. Forgetting one costs only another receipt.
const maxReplays = 50_000

// replaySet is the queued orders whose replay this door has given a receipt.
type replaySet struct {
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
