package batch

import (
	"sync"
	"time"
)

// maxSlotTime is the time after which a slot is released automatically. A caller waits at most twice this time for a
// slot, and then continues without one. So slots cause only short delays, even if many callers are slow or stuck.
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
