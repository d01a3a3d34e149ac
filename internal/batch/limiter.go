package batch

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Limiter limits how many callers do some work at once, and also how many callers may wait for their turn.
type Limiter struct{ running, admitted *semaphore.Weighted }

func NewLimiter(running, waiting int64) Limiter {
	return Limiter{running: semaphore.NewWeighted(running), admitted: semaphore.NewWeighted(running + waiting)}
}

// Enter waits until the caller may start its work. After the work, the caller must call [Limiter.Leave]. Enter returns
// [ErrFull] if too many callers are waiting, or if the context ends first.
func (l Limiter) Enter(ctx context.Context) error {
	if !l.admitted.TryAcquire(1) {
		return ErrFull
	}
	if l.running.Acquire(ctx, 1) != nil {
		l.admitted.Release(1)
		return ErrFull
	}
	return nil
}

// Leave lets the next caller start.
func (l Limiter) Leave() {
	l.running.Release(1)
	l.admitted.Release(1)
}
