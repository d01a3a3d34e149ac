package command

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"doorbuster/internal/timing"
)

// errBlocked is the error of a sale that stays locked, or whose transaction has not ended yet, so
// that its real error is not known.
var errBlocked = errors.New("a transaction of the sale is standing still; something may have locked the sale's row")

// quarantine is for how long a sale is kept out of shared transactions after it has had trouble.
const quarantine = 10 * time.Second

// saleFailures knows in which sales recording fails or stands still, as far as this process has tried them.
type saleFailures struct {
	mu          sync.Mutex
	running     map[string]time.Time // by slug, when its transaction began
	last        map[string]saleFailure
	lockWaiters map[string]bool // the sales whose next or present transaction is known to wait for a lock
}

// saleFailure is a transaction that has failed or, with no error, one in which the database refused a row.
type saleFailure struct {
	at  time.Time
	err error
}

func newSaleFailures() *saleFailures {
	return &saleFailures{running: map[string]time.Time{}, last: map[string]saleFailure{}, lockWaiters: map[string]bool{}}
}

// track notes a transaction, until end is called with its outcome.
func (f *saleFailures) track(slug string) (end func(refusedRow bool, err error)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running[slug] = time.Now()
	return func(refusedRow bool, err error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.running, slug)
		delete(f.lockWaiters, slug)
		last, known := f.last[slug]
		if !known && !refusedRow && err == nil {
			return
		}
		if !known {
			time.AfterFunc(quarantine, func() { f.endQuarantine(slug) })
		}
		if last.err = err; refusedRow || err != nil {
			last.at = time.Now()
		}
		f.last[slug] = last
	}
}

// mayAwaitLock reports whether a sale that is locked may start a transaction that waits for the lock. A frozen process
// can hold hundreds of locks, and waiting for them all would leave no connection for the other sales.
func (f *saleFailures) mayAwaitLock(slug string) bool {
	const maxWaiters = 4
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.lockWaiters) < maxWaiters {
		f.lockWaiters[slug] = true
	}
	return f.lockWaiters[slug]
}

// endQuarantine forgets a sale's trouble once its quarantine is over.
func (f *saleFailures) endQuarantine(slug string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if left := quarantine - time.Since(f.last[slug].at); left > 0 {
		time.AfterFunc(left, func() { f.endQuarantine(slug) })
		return
	}
	delete(f.last, slug)
}

// blockingError returns the error of a sale whose transaction has just failed, or is standing still.
func (f *saleFailures) blockingError(slug string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	last := f.last[slug]
	began, running := f.running[slug]
	switch {
	case running && time.Since(began) > timing.SlowTransaction:
		return cmp.Or(last.err, errBlocked)
	case time.Since(last.at) < timing.SlowTransaction:
		return last.err
	}
	return nil
}

// isQuarantined reports whether the sale has had trouble lately, and so might fail a transaction that it shared.
func (f *saleFailures) isQuarantined(slug string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, known := f.last[slug]
	return known
}
