package api

import (
	"hash/maphash"
	"sync"
	"time"
)

// burstTime is how far ahead of its rate a buyer may be: two seconds' worth.
const burstTime = 2 * time.Second

// maxRated bounds the buyers in one generation.
const maxRated = 500_000

// rates limits each buyer's requests. It keeps one number for each: the time up
// to which the buyer's requests have used up its rate. That is never more than
// burstTime ahead, so a buyer who has been quiet for so long can be forgotten.
// Two generations of a map do the forgetting.
type rates struct {
	cost  time.Duration // of one request; 0 is no limit
	seed  maphash.Seed
	start time.Time

	mu         sync.Mutex
	young, old map[uint64]time.Duration
	born       time.Duration // when young was made; like all times here, counted from start
}

func newRates(perSecond int) *rates {
	r := &rates{seed: maphash.MakeSeed(), start: time.Now(), young: map[uint64]time.Duration{}}
	if perSecond > 0 {
		r.cost = time.Second / time.Duration(perSecond)
	}
	return r
}

func (r *rates) allow(buyer string) bool {
	if r.cost == 0 {
		return true
	}
	key := maphash.String(r.seed, buyer)
	now := time.Since(r.start)
	r.mu.Lock()
	defer r.mu.Unlock()
	if now-r.born > burstTime || len(r.young) >= maxRated {
		r.old = r.young
		r.young = make(map[uint64]time.Duration, len(r.old))
		r.born = now
	}
	used := max(r.young[key], r.old[key], now) + r.cost
	if used > now+burstTime {
		return false
	}
	r.young[key] = used
	return true
}
