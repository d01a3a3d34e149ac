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

// Serve serves a sale's waiting orders until none fits. It reports whether that will stay so until the sale changes.
func (s *Store) Serve(ctx context.Context, current sale.Sale) (settled bool, err error) {
	view, err := s.trustedGate(ctx, current)
	if err != nil || view.Phase != gate.Ready {
		return false, err
	}
	serve := sale.Serve{Horizon: view.Horizon(), Most: MaxCommands}
	retries := 10 // of orders that were refused before, which must not keep the others waiting
	for {
		result, err := s.doAlone(ctx, current.Slug, serve)
		switch {
		case err == nil && result.Repeat:
			return view.Queued == 0, nil
		case err == nil:
			serve.Most = min(2*serve.Most, MaxCommands)
		case !errors.Is(err, ledger.ErrRefused) || result.Order.ID == "":
			return false, err
		case serve.Most > 1: // one at a time, until the order is found
			serve.Most = 1
		default:
			s.log.Warn("passing over a waiting order whose row is refused", "order", result.Order.ID, "error", err)
			passed, err := s.Do(ctx, current.Slug, sale.PassOver{ID: result.Order.ID})
			if err != nil {
				return false, err
			}
			if passed.Repeat {
				retries--
			}
			if retries == 0 {
				serve.Tried = sale.Hindmost()
			}
			if serve.Tried.Before(result.Order.Priority()) {
				serve.Tried = result.Order.Priority()
			}
		}
	}
}

// trustedGate looks at a sale's gate. If that shows a restore, the view has no phase.
func (s *Store) trustedGate(ctx context.Context, current sale.Sale) (gate.View, error) {
	view, err := s.gate.Look(ctx, current.Slug)
	if err != nil {
		return gate.View{}, err
	}
	if restored, err := s.showsRestore(ctx, current, view.Standing); restored || err != nil {
		return gate.View{}, err
	}
	return view, nil
}

// doAlone is [Store.Do] in a transaction that no other command shares.
func (s *Store) doAlone(ctx context.Context, slug string, command sale.Command) (sale.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.Commit)
	defer cancel()
	outcomes, err := s.commit(ctx, slug, []sale.Command{command})
	if err != nil {
		return sale.Result{}, err
	}
	<-outcomes[0].published // which has a deadline
	return outcomes[0].Result, outcomes[0].Err
}

// DismissLine spends some seconds on failing the orders that still wait in a sale that has ended.
func (s *Store) DismissLine(ctx context.Context, slug string) error {
	batches := s.inTurn(ctx, slug)
	var after int64
	for start := time.Now(); time.Since(start) < 10*timing.Turn; {
		ids, last, err := s.ledger.Waiting(ctx, slug, after, MaxCommands)
		if err != nil {
			return errors.Join(err, batches.wait())
		}
		commands := make([]sale.Command, len(ids))
		for i, id := range ids {
			commands[i] = sale.Dismiss{ID: id}
		}
		if len(ids) == 0 || !batches.commit(commands) {
			break
		}
		after = last
	}
	return batches.wait()
}

// inTurn commits one batch after another, each while the gate is told of the one before.
type inTurn struct {
	ctx   context.Context
	store *Store
	slug  string

	published <-chan struct{} // of the last batch
	failure   error
	refusal   error
}

func (s *Store) inTurn(ctx context.Context, slug string) *inTurn {
	return &inTurn{ctx: ctx, store: s, slug: slug}
}

// commit reports whether the batch was committed. A refusal of one command does not stop the others.
func (t *inTurn) commit(commands []sale.Command) bool {
	outcomes, err := t.store.commits.Do(t.ctx, t.slug, commands...)
	if err != nil {
		t.failure = err
		return false
	}
	t.awaitGate()
	t.published = outcomes[0].published
	for i := range outcomes {
		if outcomes[i].Err != nil {
			t.refusal = outcomes[i].Err
		}
	}
	return true
}

func (t *inTurn) awaitGate() {
	if t.published != nil {
		<-t.published // which has a deadline
	}
}

func (t *inTurn) wait() error {
	t.awaitGate()
	return errors.Join(t.failure, t.refusal)
}
