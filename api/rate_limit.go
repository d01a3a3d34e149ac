package api

import (
	"hash/maphash"
	"maps"
	"sync"
	"time"
)

// burstTime determines the largest burst: a buyer may send (rate limit * burstTime) requests at once. For example, with
// a limit of 20 requests per second, a buyer may send 40 requests at once.
const burstTime = 2 * time.Second

// maxTrackedBuyers is the maximum number of buyers in each of a rateLimiter's two maps.
const maxTrackedBuyers = 500_000

// rateLimiter limits the request rate of each buyer, with the generic cell rate algorithm (GCRA). It stores one
// timestamp for each buyer. Each allowed request adds l.cost to the timestamp. A request is refused if the new
// timestamp would be more than 2 s (the constant burstTime) in the future.
//
// After 2 s without requests, a buyer's timestamp is in the past and can be deleted. To delete such timestamps, the
// limiter regularly discards the map l.previous, moves l.current to l.previous, and creates an empty l.current.
type rateLimiter struct {
	cost  time.Duration // one second divided by the rate limit; 0 means no limit
	seed  maphash.Seed
	start time.Time

	mu                sync.Mutex
	current, previous map[uint64]time.Duration
	// rotatedAt is when the map "current" last replaced the map "previous". This time and the timestamps in the maps
	// are measured from l.start.
	rotatedAt time.Duration
	// The map "charged" contains the timestamps from [rateLimiter.charge]. They can be far in the future, so they are
	// kept until they are in the past.
	charged map[uint64]time.Duration
}

func newRateLimiter(perSecond int) *rateLimiter {
	l := &rateLimiter{seed: maphash.MakeSeed(), start: time.Now(), current: map[uint64]time.Duration{}}
	l.charged = map[uint64]time.Duration{}
	if perSecond > 0 {
		l.cost = time.Second / time.Duration(perSecond)
	}
	return l
}

// admit counts one request, and returns 0. If the buyer is over the rate limit, admit counts nothing, and returns how
// long the buyer must wait.
func (l *rateLimiter) admit(buyer string) (wait time.Duration) {
	if l.cost == 0 {
		return 0
	}
	key := maphash.String(l.seed, buyer)
	now := time.Since(l.start)
	l.mu.Lock()
	defer l.mu.Unlock()
	if now-l.rotatedAt > burstTime || len(l.current) >= maxTrackedBuyers {
		l.previous = l.current
		l.current = make(map[uint64]time.Duration, len(l.previous))
		l.rotatedAt = now
		maps.DeleteFunc(l.charged, func(_ uint64, used time.Duration) bool { return used < now })
	}
	used := max(l.current[key], l.previous[key], l.charged[key], now) + l.cost
	if used > now+burstTime {
		return used - now - burstTime
	}
	l.current[key] = used
	return 0
}

// charge counts extra requests for a buyer whose request has caused much work. This may take the buyer over the rate
// limit, and the buyer's next requests are then refused for some time.
func (l *rateLimiter) charge(buyer string, requests int) {
	if l.cost == 0 || requests == 0 {
		return
	}
	key := maphash.String(l.seed, buyer)
	now := time.Since(l.start)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.charged[key] = max(l.current[key], l.previous[key], l.charged[key], now) + time.Duration(requests)*l.cost
}
