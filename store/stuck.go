package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
)

// ErrStuck says that a sale's transactions are failing or standing still.
var ErrStuck = errors.New("the sale's transactions are stuck")

// progress knows which sales are stuck, as far as this process has tried them.
type progress struct {
	running sync.Map // by slug, when its transaction began
	failed  sync.Map // by slug, when its last one failed
}

// watch notes a transaction, until end is called with its outcome.
func (p *progress) watch(slug string) (end func(error)) {
	p.running.Store(slug, time.Now())
	return func(err error) {
		p.running.Delete(slug)
		if err == nil || sale.CodeOf(err) != "" {
			p.failed.Delete(slug)
			return
		}
		failedAt := time.Now()
		p.failed.Store(slug, failedAt)
		time.AfterFunc(timing.Stuck, func() { p.failed.CompareAndDelete(slug, failedAt) })
	}
}

func (p *progress) stuck(slug string) bool {
	if _, failed := p.failed.Load(slug); failed {
		return true
	}
	value, _ := p.running.Load(slug)
	began, running := value.(time.Time)
	return running && time.Since(began) > timing.Stuck
}

// RecordUnlessStuck is [Store.Record] for up to [MaxCommands] orders, and for a caller that has other sales to
// see to. It waits only while the sale's transactions move, and not for the gate. After [ErrStuck], as after any
// error, the orders may be recorded or not. Large orders are not split up: a task's own limit bounds them.
func (s *Store) RecordUnlessStuck(ctx context.Context, slug string, orders []sale.Order) error {
	if s.progress.stuck(slug) {
		return ErrStuck
	}
	done := make(chan error, 1)
	s.recording.Go(func() { // its batch has a deadline
		outcomes, err := s.commits.Do(ctx, slug, sale.Records(orders)...)
		for i := range outcomes {
			err = cmp.Or(err, outcomes[i].Err)
		}
		done <- err
	})
	ticks := time.Tick(timing.Stuck / 4)
	for {
		select {
		case err := <-done:
			return err
		case <-ticks:
		}
		if s.progress.stuck(slug) {
			return ErrStuck
		}
	}
}
