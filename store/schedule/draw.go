package schedule

import (
	"cmp"
	"context"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/command"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// Draw makes a sale's draw and gives out its places, unless another process is at it. It waits for a draw that is
// near. Whatever cuts it short, the next call goes on with the same draw.
func (s *Scheduler) Draw(ctx context.Context, slug string) error {
	return s.gate.WithDrawLock(ctx, slug, func() error {
		if err := s.sealWhenDue(ctx, slug); err != nil {
			return err
		}
		return s.assignPlaces(ctx, slug)
	})
}

// sealWhenDue returns when the draw is sealed, or is no longer near.
func (s *Scheduler) sealWhenDue(ctx context.Context, slug string) error {
	for {
		current, err := s.ledger.Sale(ctx, slug)
		if err != nil || !current.AwaitsSealing() || current.Restored || current.JobDue(sale.DrawJob).After(s.gate.Now()) {
			return err
		}
		// After an outage of MySQL, the doors need some time to write the receipts that they have held.
		writable, err := s.probe.writableFor(ctx, s.ledger)
		if err != nil {
			return err
		}
		if writable >= timing.GateWarmUp {
			due, err := s.mayBeSealed(ctx, current)
			if err != nil {
				return err
			}
			if due {
				return s.seal(ctx, current)
			}
		}
		select {
		case <-time.After(probeInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// mayBeSealed reports whether the gate is past the draw's time, and every reservation from before then is recorded.
func (s *Scheduler) mayBeSealed(ctx context.Context, current sale.Sale) (bool, error) {
	view, err := s.gates.ViewUnlessRestored(ctx, current)
	if err != nil || view.Phase != gate.Ready || !view.HasSettings(current.Settings) {
		return false, err
	}
	if view.Now.Before(current.DrawAt.Add(timing.DrawDelay)) {
		return false, nil
	}
	if err := s.commands.RecordQueued(ctx, current.Slug, timing.DrawDelay); err != nil {
		return false, err
	}
	view, err = s.gate.View(ctx, current.Slug)
	return view.Phase == gate.Ready && !view.RecordedBefore().Before(current.DrawAt), err
}

func (s *Scheduler) seal(ctx context.Context, due sale.Sale) error {
	slug := due.Slug
	entrants := make([]sale.Entrant, 0, due.Totals.Waiting)
	listed, err := s.ledger.ScanDrawEntries(ctx, slug, func(e ledger.DrawEntry) { entrants = append(entrants, e.Entrant) })
	if err != nil || !listed.AwaitsSealing() || !listed.DrawAt.Equal(due.DrawAt) {
		return err
	}
	list := sale.NewDrawList(entrants)
	text := list.Text()
	seal := sale.Seal{Of: listed, ListHash: sale.HashOf(text), Lots: int64(len(list))}
	if err := s.ledger.StoreList(ctx, slug, seal.ListHash, text); err != nil {
		return err
	}
	result, err := s.commands.Do(ctx, slug, seal)
	if err == nil && !result.Repeat {
		s.log.Info("sealed the draw", "sale", slug, "lots", seal.Lots)
	}
	return err
}

// assignPlaces gives them from the first on, so that the winners are served while the others get theirs.
func (s *Scheduler) assignPlaces(ctx context.Context, slug string) error {
	current, err := s.ledger.Sale(ctx, slug)
	if err != nil || !current.AwaitsPlaces() {
		return err
	}
	unplaced, err := s.pendingPlaces(ctx, current)
	if err != nil {
		return err
	}
	pipeline := s.commands.NewPipeline(ctx, slug)
	for chunk := range slices.Chunk(unplaced, command.MaxPerTransaction) {
		commands := make([]sale.Command, len(chunk))
		for i := range chunk {
			commands[i] = chunk[i].AssignPlace
		}
		if !pipeline.Commit(commands) {
			return pipeline.Wait()
		}
	}
	if err := pipeline.Wait(); err != nil {
		return err // a damaged order gets its place once it is repaired, and the others are served meanwhile
	}
	if _, err := s.commands.Do(ctx, slug, sale.FinishDraw{}); err != nil {
		return err
	}
	return s.ledger.ForgetOtherLists(ctx, slug)
}

type placeAssignment struct {
	sale.AssignPlace
	joined int64
}

// pendingPlaces returns the orders that are yet to get their places, the best first.
func (s *Scheduler) pendingPlaces(ctx context.Context, current sale.Sale) ([]placeAssignment, error) {
	list, places, err := s.ledger.OpenDraw(ctx, current)
	if err != nil {
		return nil, err
	}
	unplaced := make([]placeAssignment, 0, current.Totals.Waiting)
	_, err = s.ledger.ScanDrawEntries(ctx, current.Slug, func(e ledger.DrawEntry) {
		if i, listed := list.Index(e.Lot); listed {
			assign := sale.AssignPlace{ID: e.ID, Place: int64(places[i])}
			unplaced = append(unplaced, placeAssignment{AssignPlace: assign, joined: e.Joined})
		}
	})
	slices.SortFunc(unplaced, func(a, b placeAssignment) int {
		return cmp.Or(cmp.Compare(a.Place, b.Place), cmp.Compare(a.joined, b.joined))
	})
	return unplaced, err
}
