package store

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// serve spends a turn on serving a sale's waiting orders, and reports whether more of them may fit.
func (s *Store) serve(ctx context.Context, current sale.Sale) (more bool, err error) {
	view, err := s.trustedGate(ctx, current)
	if err != nil || view.Phase != gate.Ready {
		return false, err
	}
	serve := sale.Serve{RecordedBefore: view.RecordedBefore(), MaxOrders: MaxCommands}
	retries := 10 // of orders that were refused before, which must not keep the others waiting
	for start := time.Now(); ; {
		result, err := s.Do(ctx, current.Slug, serve)
		switch {
		case err == nil && result.Repeat:
			return false, nil
		case err == nil && time.Since(start) > timing.TimeSlice:
			return true, nil
		case err == nil:
			serve.MaxOrders = min(2*serve.MaxOrders, MaxCommands)
		case !errors.Is(err, ledger.ErrRefused) || result.Order.ID == "":
			return false, err
		case serve.MaxOrders > 1: // one at a time, until the order is found
			serve.MaxOrders = 1
		default:
			s.log.Warn("passing over a waiting order whose row is refused", "order", result.Order.ID, "error", err)
			passed, err := s.Do(ctx, current.Slug, sale.SkipWaiting{ID: result.Order.ID})
			if err != nil {
				return false, err
			}
			if passed.Repeat {
				retries--
			}
			if retries == 0 {
				serve.SkipThrough = sale.LastPriority()
			}
			if serve.SkipThrough.Before(result.Order.Priority()) {
				serve.SkipThrough = result.Order.Priority()
			}
		}
	}
}

// trustedGate looks at a sale's gate. If that shows a restore, the view has no phase.
func (s *Store) trustedGate(ctx context.Context, current sale.Sale) (gate.View, error) {
	view, err := s.gate.View(ctx, current.Slug)
	if err != nil {
		return gate.View{}, err
	}
	if restored, err := s.showsRestore(ctx, current, view.Status); restored || err != nil {
		return gate.View{}, err
	}
	return view, nil
}

// failWaiting spends a turn on failing the orders that still wait in a sale that has ended. It reports whether more
// of them are left.
func (s *Store) failWaiting(ctx context.Context, slug string) (more bool, err error) {
	batches := s.newPipeline(ctx, slug)
	var after int64
	for start := time.Now(); time.Since(start) < timing.TimeSlice; {
		ids, last, err := s.ledger.Waiting(ctx, slug, after, MaxCommands)
		if err != nil {
			return false, errors.Join(err, batches.wait())
		}
		commands := make([]sale.Command, len(ids))
		for i, id := range ids {
			commands[i] = sale.FailWaiting{ID: id}
		}
		if len(ids) == 0 || !batches.commit(commands) {
			return false, batches.wait()
		}
		after = last
	}
	return true, batches.wait()
}

// newPipeline commits one batch after another, each while the gate is told of the one before.
type pipeline struct {
	ctx   context.Context
	store *Store
	slug  string

	published <-chan struct{} // of the last batch
	failure   error
	refusal   error
}

func (s *Store) newPipeline(ctx context.Context, slug string) *pipeline {
	return &pipeline{ctx: ctx, store: s, slug: slug}
}

// commit reports whether the batch was committed. A refusal of one command does not stop the others.
func (p *pipeline) commit(commands []sale.Command) bool {
	outcomes, err := p.store.commits.Do(p.ctx, p.slug, commands...)
	if err != nil {
		p.failure = err
		return false
	}
	p.awaitGate()
	p.published = outcomes[0].published
	for i := range outcomes {
		if outcomes[i].Err != nil {
			p.refusal = outcomes[i].Err
		}
	}
	return true
}

func (p *pipeline) awaitGate() {
	if p.published != nil {
		<-p.published // which has a deadline
	}
}

func (p *pipeline) wait() error {
	p.awaitGate()
	return errors.Join(p.failure, p.refusal)
}
