package batch

import (
	"sync"
	"time"
)

// maxSlotTime keeps slow or stuck callers from blocking the semaphore [Slots] for long. It sets two time limits. A
// caller that has a slot (permit) loses the slot after maxSlotTime. A caller that is waiting for a slot stops waiting
// after 2 * maxSlotTime, and then does its work without a slot.
const maxSlotTime = 250 * time.Millisecond

// Slots is a semaphore that limits how many short operations run at once. Each operation takes one slot (permit), for a
// limited time. The channel's capacity is the number of slots. A capacity of 0 means no limit.
type Slots chan struct{}

// Take waits for a free slot, and returns a function that releases the slot. If no slot becomes free in time, Take
// stops waiting, and returns a function that does nothing.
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
