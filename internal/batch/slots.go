package batch

import (
	"sync"
	"time"
)

// maxSlotTime bounds how long a turn is kept, and twice that how long one is waited for. So turns only ever cost a
// moment, however many who want one are busy or stuck.
const maxSlotTime = 250 * time.Millisecond

// Slots lets only a few work at once, as long as they are quick. With no capacity it lets all.
type Slots chan struct{}

// Take waits for a turn, and returns what gives it back.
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
