package api

import (
	"hash/maphash"
	"sync"
	"time"
)

// burstTime is how far ahead of its rate a buyer may be: two seconds' worth.
const burstTime = 2 * time.Second

// maxTrackedBuyers bounds the buyers in one generation.
const maxTrackedBuyers = 500_000

// rateLimiter limits each buyer's requests. It keeps one number for each: the time up
// to which the buyer's requests have used up its rate. That is never more than
// burstTime ahead, so a buyer who has been quiet for so long can be forgotten.
// Two generations of a map do the forgetting.
type rateLimiter struct {
	cost  time.Duration // of one request; 0 is no limit
	seed  maphash.Seed
	start time.Time

	mu                sync.Mutex
	current, previous map[uint64]time.Duration
	rotatedAt         time.Duration // when young was made; like all times here, counted from start
}

func newRateLimiter(perSecond int) *rateLimiter {
	l := &rateLimiter{seed: maphash.MakeSeed(), start: time.Now(), current: map[uint64]time.Duration{}}
	if perSecond > 0 {
		l.cost = time.Second / time.Duration(perSecond)
	}
	return l
}

func (l *rateLimiter) allow(buyer string) bool {
	if l.cost == 0 {
		return true
	}
	key := maphash.String(l.seed, buyer)
	now := time.Since(l.start)
	l.mu.Lock()
	defer l.mu.Unlock()
	if now-l.rotatedAt > burstTime || len(l.current) >= maxTrackedBuyers {
		l.previous = l.current
		l.current = make(map[uint64]time.Duration, len(l.previous))
		l.rotatedAt = now
	}
	used := max(l.current[key], l.previous[key], now) + l.cost
	if used > now+burstTime {
		return false
	}
	l.current[key] = used
	return true
}
