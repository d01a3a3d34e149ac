package api

import "sync"

// maxBuyerLongPolls is how many long polls one buyer may have at one door. The limit is needed because the door does
// not notice when a client disconnects during a long poll. Without the limit, a few buyers could take all of the slots.
const maxBuyerLongPolls = 8

// longPollSlots limits the number of long polls that are in progress, in total and for each buyer.
type longPollSlots struct {
	mu      sync.Mutex
	free    int
	byBuyer map[string]int
}

func newLongPollSlots(total int) *longPollSlots {
	return &longPollSlots{free: total, byBuyer: map[string]int{}}
}

// The take method reports whether the caller has got a slot. The argument "buyer" is empty for the shop's backend,
// which may use any number of the free slots.
func (s *longPollSlots) take(buyer string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free <= 0 || buyer != "" && s.byBuyer[buyer] == maxBuyerLongPolls {
		return false
	}
	s.free--
	s.byBuyer[buyer]++
	return true
}

func (s *longPollSlots) release(buyer string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free++
	if s.byBuyer[buyer]--; s.byBuyer[buyer] == 0 {
		delete(s.byBuyer, buyer)
	}
}
