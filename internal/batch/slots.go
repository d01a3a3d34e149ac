package batch

import (
	"sync"
	"time"
)

// maxSlotTime is how long a caller may keep a slot of the semaphore [Slots]. After this time, the slot is released
// automatically. A caller that waits for a slot stops waiting after 2 * maxSlotTime, and runs without a slot. So the
// semaphore causes only short delays, even if many callers are slow or stuck.
const maxSlotTime = 250 * time.Millisecond

// Slots is a semaphore with timeouts, which limits how many short operations run at once. The channel's capacity is the
// number of slots. A capacity of 0 means no limit.
type Slots chan struct{}

// Take waits for a free slot, and returns a function that releases the slot. If no slot becomes free in time, Take
// returns anyway and the function does nothing.
func (s Slots) Take() (release func()) {
	if cap(s) == 0 {
		return func() {}
	}
	select {
	case s <- struct{}{}:
	case <-time.After(2 * maxSlotTime):
		return func() {}
	}
	free := sync.OnceFunc(func() { <-s })
	overdue := time.AfterFunc(maxSlotTime, free)
	return func() {
		overdue.Stop()
		free()
	}
}
