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
func (t Slots) Take() (giveBack func()) {
	if cap(t) == 0 {
		return func() {}
	}
	select {
	case t <- struct{}{}:
	case <-time.After(2 * maxSlotTime):
		return func() {}
	}
	release := sync.OnceFunc(func() { <-t })
	overdue := time.AfterFunc(maxSlotTime, release)
	return func() {
		overdue.Stop()
		release()
	}
}
