package store

import (
	"context"

	"doorbuster/store/gate"
)

// Page reads a sale for the public. What changes by the second comes from the
// gate and the rest from the cache, so a warm sale needs no MySQL. The caller
// must keep a concealed sale to itself.
func (s *Store) Page(ctx context.Context, slug string) (Overview, error) {
	view, err := s.Gate.LookWithItems(ctx, slug)
	if err != nil {
		return Overview{}, err
	}
	catalogue, err := s.cached.catalogues.Get(ctx, slug)
	if err != nil {
		return Overview{}, err
	}
	current := &catalogue.Sale // a copy, unlike the items
	if view.Phase.Whole() {
		current.StartsAt, current.EndsAt, current.Paused, current.Hidden = view.StartsAt, view.EndsAt, view.Paused, view.Hidden
	}
	current.Closed = current.Closed || view.Phase == gate.Closed
	return Overview{catalogue, view}, nil
}

// Current reports whether the overview can say what is on sale, which it cannot
// while a live sale's gate is being rebuilt.
func (o Overview) Current() bool { return o.Sale.Closed || o.Gate.Phase.Whole() }
