package worker

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"doorbuster/store"
	"doorbuster/store/gate"
)

// Follower brings each live sale's gate up to its journal's head, rebuilding it
// if need be, and removes the gates of all other sales.
type Follower struct {
	Store *store.Store

	noSales atomic.Bool // none was live at the last pass
}

// RunOnce makes one pass.
func (f *Follower) RunOnce(ctx context.Context) error {
	registered, err := f.Store.Gate.Registered(ctx)
	if err != nil {
		return err
	}
	live, err := f.Store.Ledger.Live(ctx)
	if err != nil {
		return err
	}
	f.noSales.Store(len(live) == 0)
	due := make(map[string]bool, len(registered))
	for _, slug := range registered {
		due[slug] = true
	}
	slugs := make([]string, len(live))
	for i, s := range live {
		slugs[i] = s.Slug
	}
	for i, at := range f.Store.Gate.Standings(ctx, slugs) {
		if !due[slugs[i]] {
			if err := f.Store.Gate.Register(ctx, slugs[i]); err != nil {
				return err
			}
		}
		if due[slugs[i]] = true; at.Phase == gate.Ready && at.Position == live[i].Head {
			delete(due, slugs[i])
		}
	}
	return forEach(slices.Collect(maps.Keys(due)), func(slug string) error { return f.Store.Follow(ctx, slug) })
}
