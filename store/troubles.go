package store

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"doorbuster/internal/timing"
)

// errStandsStill is the error of a sale that stays locked, or whose transaction has not ended yet, so
// that its real error is not known.
var errStandsStill = errors.New("a transaction of the sale is standing still; something may have locked the sale's row")

// quarantine is for how long a sale is kept out of shared transactions after it has had trouble.
const quarantine = 10 * time.Second

// troubles knows in which sales recording fails or stands still, as far as this process has tried them.
type troubles struct {
	mu      sync.Mutex
	running map[string]time.Time // by slug, when its transaction began
	last    map[string]trouble
	waiters map[string]bool // the sales whose next or present transaction is known to wait for a lock
}

// trouble is a transaction that has failed or, with no error, one in which the database refused a row.
type trouble struct {
	at  time.Time
	err error
}

func newTroubles() *troubles {
	return &troubles{running: map[string]time.Time{}, last: map[string]trouble{}, waiters: map[string]bool{}}
}

// watch notes a transaction, until end is called with its outcome.
func (t *troubles) watch(slug string) (end func(refusedRow bool, err error)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running[slug] = time.Now()
	return func(refusedRow bool, err error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.running, slug)
		delete(t.waiters, slug)
		last, known := t.last[slug]
		if !known && !refusedRow && err == nil {
			return
		}
		if !known {
			time.AfterFunc(quarantine, func() { t.forget(slug) })
		}
		if last.err = err; refusedRow || err != nil {
			last.at = time.Now()
		}
		t.last[slug] = last
	}
}

// mayAwaitLock reports whether a sale that is locked may start a transaction that waits for the lock. A frozen process
// can hold hundreds of locks, and waiting for them all would leave no connection for the other sales.
func (t *troubles) mayAwaitLock(slug string) bool {
	const maxWaiters = 4
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.waiters) < maxWaiters {
		t.waiters[slug] = true
	}
	return t.waiters[slug]
}

// forget forgets a sale's trouble once its quarantine is over.
func (t *troubles) forget(slug string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if left := quarantine - time.Since(t.last[slug].at); left > 0 {
		time.AfterFunc(left, func() { t.forget(slug) })
		return
	}
	delete(t.last, slug)
}

// blocked returns the error of a sale whose transaction has just failed, or is standing still.
func (t *troubles) blocked(slug string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.last[slug]
	began, running := t.running[slug]
	switch {
	case running && time.Since(began) > timing.Stuck:
		return cmp.Or(last.err, errStandsStill)
	case time.Since(last.at) < timing.Stuck:
		return last.err
	}
	return nil
}

// recent reports whether the sale has had trouble lately, and so might fail a transaction that it shared.
func (t *troubles) recent(slug string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, known := t.last[slug]
	return known
}
