package api

import (
	"hash/maphash"
	"sync"
	"time"
)

// burstTime sets the size of a burst: a buyer may send two seconds' worth of requests at once.
const burstTime = 2 * time.Second

// maxTrackedBuyers is the maximum number of buyers in each of a rateLimiter's two maps.
const maxTrackedBuyers = 500_000

// rateLimiter limits the request rate of each buyer, with the generic cell rate algorithm (GCRA). It stores one time
// for each buyer, and each allowed request moves that time forward by cost. The stored time is never more than
// burstTime in the future, so a buyer who has been idle for burstTime can be forgotten. To forget idle buyers, the
// limiter regularly drops the map previous and replaces it with the map current.
type rateLimiter struct {
	cost  time.Duration // one second divided by the rate limit; 0 means no limit
	seed  maphash.Seed
	start time.Time

	mu                sync.Mutex
	current, previous map[uint64]time.Duration
	// rotatedAt is when the maps were last rotated. Like the times in the maps, it is a duration since start.
	rotatedAt time.Duration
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
