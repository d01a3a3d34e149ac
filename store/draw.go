package store

import (
	"cmp"
	"context"
	"slices"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// TryWriting checks that MySQL would take a door's receipts.
func (s *Store) TryWriting(ctx context.Context) error { return s.ledger.TryWriting(ctx) }

// Draw takes a sale's draw as far as it can go, unless another process is at it. Whatever cuts it short, the next
// call goes on with the same draw.
func (s *Store) Draw(ctx context.Context, current sale.Sale) error {
	slug := current.Slug
	if current.AwaitsSealing() {
		if due, err := s.mayBeSealed(ctx, current); !due {
			return err
		}
	}
	return s.gate.Draw(ctx, slug, func() error {
		if current.AwaitsSealing() {
			if err := s.seal(ctx, current); err != nil {
				return err
			}
		}
		return s.givePlaces(ctx, slug)
	})
}

// mayBeSealed reports whether the gate is past the draw's time, and has no reservation from before it pending.
func (s *Store) mayBeSealed(ctx context.Context, current sale.Sale) (bool, error) {
	view, err := s.trustedGate(ctx, current)
	if err != nil || view.Phase != gate.Ready || !view.HasSettings(current.Settings) {
		return false, err
	}
	due := !view.Now.Before(current.DrawAt.Add(timing.DrawDelay))
	return due && !view.Horizon().Before(current.DrawAt), nil
}

func (s *Store) seal(ctx context.Context, due sale.Sale) error {
	slug := due.Slug
	if finished, err := s.recordReceiptsSoFar(ctx, slug); !finished {
		return err
	}
	entrants := make([]sale.Entrant, 0, due.Totals.Waiting)
	listed, err := s.ledger.Entered(ctx, slug, func(e ledger.Entered) { entrants = append(entrants, e.Entrant) })
	if err != nil || !listed.AwaitsSealing() || !listed.DrawAt.Equal(due.DrawAt) {
		return err
	}
	list := sale.NewList(entrants)
	text := list.Text()
	seal := sale.Seal{Of: listed, ListHash: sale.HashOf(text), Lots: int64(len(list))}
	if err := s.ledger.StoreList(ctx, slug, seal.ListHash, text); err != nil {
		return err
	}
	result, err := s.Do(ctx, slug, seal)
	if err == nil && !result.Repeat {
		s.log.Info("sealed the draw", "sale", slug, "lots", seal.Lots)
	}
	return err
}

// givePlaces gives them from the first on, so that the winners are served while the others get theirs.
func (s *Store) givePlaces(ctx context.Context, slug string) error {
	current, err := s.ledger.Sale(ctx, slug)
	if err != nil || !current.AwaitsPlaces() {
		return err
	}
	unplaced, err := s.unplaced(ctx, current)
	if err != nil {
		return err
	}
	batches := s.inTurn(ctx, slug)
	for chunk := range slices.Chunk(unplaced, MaxCommands) {
		commands := make([]sale.Command, len(chunk))
		for i := range chunk {
			commands[i] = chunk[i].GivePlace
		}
		if !batches.commit(commands) {
			return batches.wait()
		}
	}
	if err := batches.wait(); err != nil {
		return err // a damaged order gets its place once it is repaired, and the others are served meanwhile
	}
	if _, err := s.Do(ctx, slug, sale.FinishDraw{}); err != nil {
		return err
	}
	return s.ledger.ForgetOtherLists(ctx, slug)
}

type placing struct {
	sale.GivePlace
	joined int64
}

// unplaced returns the orders that are yet to get their places, the best first.
func (s *Store) unplaced(ctx context.Context, current sale.Sale) ([]placing, error) {
	list, places, err := s.ledger.OpenDraw(ctx, current)
	if err != nil {
		return nil, err
	}
	unplaced := make([]placing, 0, current.Totals.Waiting)
	_, err = s.ledger.Entered(ctx, current.Slug, func(e ledger.Entered) {
		if i, listed := list.Index(e.Lot); listed {
			give := sale.GivePlace{ID: e.ID, Place: int64(places[i])}
			unplaced = append(unplaced, placing{GivePlace: give, joined: e.Joined})
		}
	})
	slices.SortFunc(unplaced, func(a, b placing) int {
		return cmp.Or(cmp.Compare(a.Place, b.Place), cmp.Compare(a.joined, b.joined))
	})
	return unplaced, err
}

// PublicSale returns a sale's summary from the cache, for the routes of its draw.
func (s *Store) PublicSale(ctx context.Context, slug string) (sale.Sale, error) {
	if !sale.ValidSlug(slug) {
		return sale.Sale{}, sale.ErrSaleNotFound
	}
	return s.cached.sales.Get(ctx, slug)
}

// ListPart returns a part of a sealed draw's list, counted from 0. Past the list's end it is empty.
func (s *Store) ListPart(ctx context.Context, drawn sale.Sale, part int) (string, error) {
	return s.cached.listParts.Get(ctx, ledger.ListPart{Sale: drawn.Slug, Hash: drawn.Draw.ListHash, Part: part})
}
