package command

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"doorbuster/internal/timing"
)

// errBlocked means that this process has stopped waiting for a sale's orders to be recorded. Either another transaction
// kept the sale's row locked for too long, or this process's own transaction ran for too long. In both cases, there is
// no database error to return.
var errBlocked = errors.New("a transaction for this sale is blocked; another session may have locked the sale's row")

// If recording a sale's orders fails, that sale temporarily stops sharing transactions with other sales. The constant
// "quarantine" is the length of that period.
const quarantine = 10 * time.Second

// saleFailures tracks the sales whose orders cannot be recorded, because a transaction has failed or is blocked. It
// knows only about the transactions of this process.
type saleFailures struct {
	mu      sync.Mutex
	running map[string]time.Time // the start time of each sale's running transaction, by slug
	last    map[string]saleFailure
	// lockWaiters contains the sales whose current or next transaction is allowed to wait for a row lock.
	lockWaiters map[string]bool
}

// saleFailure describes a recent failure to record a sale's orders. A failure is a transaction that returned an error,
// or a transaction in which the database refused a row.
type saleFailure struct {
	at  time.Time // the time of the last failure
	err error     // the error of the sale's latest transaction; nil if that transaction returned no error
}

func newSaleFailures() *saleFailures {
	return &saleFailures{
		running:     map[string]time.Time{},
		last:        map[string]saleFailure{},
		lockWaiters: map[string]bool{},
	}
}

// track notes that a transaction for the sale has started. The caller must call the returned function with the
// transaction's outcome.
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

// mayAwaitLock is called when another transaction has locked a sale's row. It reports whether this process may start a
// transaction that waits for that lock. Only a few transactions may wait at once, because each uses a database
// connection. Without this limit, a frozen process that has locked hundreds of sales would block all our connections.
func (f *saleFailures) mayAwaitLock(slug string) bool {
	const maxWaiters = 4
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.lockWaiters) < maxWaiters {
		f.lockWaiters[slug] = true
	}
	return f.lockWaiters[slug]
}

// After a failure, a sale may not share transactions with other sales for a period called the quarantine. If that
// period is over, endQuarantine forgets the sale's last failure. Otherwise it schedules itself to run again at the end
// of the period.
func (f *saleFailures) endQuarantine(slug string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if left := quarantine - time.Since(f.last[slug].at); left > 0 {
		time.AfterFunc(left, func() { f.endQuarantine(slug) })
		return
	}
	delete(f.last, slug)
}

// blockingError returns an error if the sale's last transaction has just failed, or if the sale's current transaction
// has run for too long.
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

// isQuarantined reports whether the sale has had a failure recently. A failing sale must not share a transaction with
// other sales, because the whole transaction could fail.
func (f *saleFailures) isQuarantined(slug string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, known := f.last[slug]
	return known
}
