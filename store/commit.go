package store

import (
	"context"
	"errors"
	"time"

	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

type outcome struct {
	sale.Result
	published <-chan struct{}
}

// Commit runs the commands, in order and in one transaction with whatever else
// is waiting for the sale. It returns once the gate has been told, so that a
// caller's next read shows the change.
//
// After an error the commands may have run or not. Sending them again is safe.
func (s *Store) Commit(ctx context.Context, slug string, commands ...sale.Command) ([]sale.Result, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	outcomes, err := s.commits.Do(ctx, slug, commands...)
	if err != nil {
		return nil, err
	}
	select {
	case <-outcomes[0].published:
	case <-ctx.Done():
	}
	results := make([]sale.Result, len(outcomes))
	for i := range outcomes {
		results[i] = outcomes[i].Result
	}
	return results, nil
}

// Do commits the commands, and returns the last one's result or refusal.
func (s *Store) Do(ctx context.Context, slug string, commands ...sale.Command) (sale.Result, error) {
	results, err := s.Commit(ctx, slug, commands...)
	if err != nil {
		return sale.Result{}, err
	}
	last := results[len(results)-1]
	return last, last.Err
}

// Record settles reservations: each becomes an order or a failure.
func (s *Store) Record(ctx context.Context, slug string, orders []sale.Order) error {
	return s.DoAll(ctx, slug, sale.Records(orders))
}

// DoAll commits the commands, and returns the first refusal.
func (s *Store) DoAll(ctx context.Context, slug string, commands []sale.Command) error {
	results, err := s.Commit(ctx, slug, commands...)
	for _, r := range results {
		if r.Err != nil {
			return r.Err
		}
	}
	return err
}

// commit runs one batch. The next one starts while this one is being published.
func (s *Store) commit(ctx context.Context, slug string, commands []sale.Command) ([]outcome, error) {
	start := time.Now()
	c, err := s.Ledger.Commit(ctx, slug, commands)
	if err != nil {
		return nil, err
	}
	s.metrics.Transactions.Observe(time.Since(start).Seconds())
	s.metrics.BatchSize.WithLabelValues("commit").Observe(float64(len(commands)))
	s.metrics.Count(c.Sale, c.Entries)
	published := make(chan struct{})
	s.publishing.Go(func() {
		defer close(published)
		if _, err := s.publications.One(context.WithoutCancel(ctx), slug, c); err != nil {
			s.log.Warn("a commit has not reached Redis; it will be followed up", "sale", slug, "error", err)
		}
	})
	outcomes := make([]outcome, len(commands))
	for i := range outcomes {
		outcomes[i] = outcome{c.Results[i], published}
	}
	return outcomes, nil
}

// publish tells the gate and the cache of commits.
func (s *Store) publish(ctx context.Context, slug string, commits []ledger.Commit) (_ []struct{}, err error) {
	for _, c := range commits {
		if c.Sale.Closed {
			err = errors.Join(err, s.Gate.Close(ctx, slug, c.Sale.Head))
		} else if len(c.Entries) > 0 {
			err = errors.Join(err, s.apply(ctx, slug, c.Entries))
		}
		err = errors.Join(err, s.cached.follow(ctx, slug, c))
	}
	return make([]struct{}, len(commits)), err
}

// apply applies new entries, and fetches any before them that the gate lacks. A
// gate that is not whole is left to [Store.Follow].
func (s *Store) apply(ctx context.Context, slug string, entries []sale.Entry) error {
	at, err := s.Gate.Apply(ctx, slug, entries...)
	if err == nil && at.Phase.Whole() {
		_, err = s.catchUp(ctx, slug, at, entries[len(entries)-1].Seq)
	}
	return err
}

// Create makes a sale and opens its gate at once. It reports whether the same
// sale existed already.
func (s *Store) Create(ctx context.Context, create sale.Create) (repeat bool, err error) {
	slug := create.Settings.Slug
	c, err := s.Ledger.Create(ctx, create)
	if err != nil {
		return false, err
	}
	result := c.Results[0]
	if result.Err != nil {
		return false, result.Err
	}
	if result.Repeat {
		err = s.Follow(ctx, slug) // the first attempt may not have got this far
	} else {
		err = s.warmUp(ctx, slug, c.Entries[0])
	}
	if err != nil {
		return false, err
	}
	return result.Repeat, s.cached.refreshSale(ctx, slug)
}

func (s *Store) warmUp(ctx context.Context, slug string, first sale.Entry) error {
	at, err := s.Gate.Apply(ctx, slug, first)
	if err == nil && at.Phase == gate.Closed { // of a sale that a restored database has forgotten
		if _, err = s.Gate.Reset(ctx, slug, at.Position); err == nil {
			at, err = s.Gate.Apply(ctx, slug, first)
		}
	}
	if err == nil && at.Phase != gate.Ready {
		_, err = s.Gate.Open(ctx, slug, first.Position, 0)
	}
	return err
}
