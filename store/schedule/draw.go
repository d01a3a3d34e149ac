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

// Draw runs a sale's draw, unless another process is already running that draw. The first step, called sealing, makes
// the list of participating orders final. The second step assigns a place to each of these orders.
//
// If the draw is due in a few seconds, Draw waits until then. If Draw is interrupted, the next call continues the same
// draw.
func (s *Scheduler) Draw(ctx context.Context, slug string) error {
	return s.gate.WithDrawLock(ctx, slug, func() error {
		if err := s.sealWhenDue(ctx, slug); err != nil {
			return err
		}
		return s.assignPlaces(ctx, slug)
	})
}

// sealWhenDue seals the draw, which makes the list of participating orders final. It first waits until the draw's time
// has passed and the orders accepted before that time are recorded.
//
// It returns without sealing if the sale has no draw left to seal, or if the sale is marked as restored from a backup.
// It also returns if the scheduler's draw job is not due yet, for example because the draw was postponed.
func (s *Scheduler) sealWhenDue(ctx context.Context, slug string) error {
	for {
		current, err := s.ledger.Sale(ctx, slug)
		if err != nil || !current.AwaitsSealing() || current.Restored ||
			current.JobDue(sale.DrawJob).After(s.gate.Now()) {
			return err
		}
		// During a MySQL outage, the doors keep their receipts in memory. These receipts may contain orders that must
		// take part in the draw. So after an outage, we give the doors some time to write the receipts.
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

// mayBeSealed reports whether the draw's list of orders can be made final. For that, the draw's time must have passed
// on Redis's clock, and all orders accepted before the draw's time must be recorded. If some of these orders are not
// recorded yet, mayBeSealed records them.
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

// The method "seal" stores the draw's final list of lots, and writes the hash of that list to the journal.
func (s *Scheduler) seal(ctx context.Context, due sale.Sale) error {
	slug := due.Slug
	entrants := make([]sale.Entrant, 0, due.Totals.Waiting)
	listed, err := s.ledger.ScanDrawEntries(ctx, slug, func(e ledger.DrawEntry) {
		entrants = append(entrants, e.Entrant)
	})
	if err != nil || !listed.AwaitsSealing() || !listed.DrawAt.Equal(due.DrawAt) {
		return err
	}
	list := sale.NewDrawList(entrants)
	text := list.Text()
	seal := sale.Seal{Of: listed, ListHash: sale.HashOf(text), Lots: int64(len(list))}
	if err := s.ledger.StoreDrawList(ctx, slug, seal.ListHash, text); err != nil {
		return err
	}
	result, err := s.commands.Do(ctx, slug, seal)
	if err == nil && !result.Repeat {
		s.log.Info("sealed the draw", "sale", slug, "lots", seal.Lots)
	}
	return err
}

// assignPlaces stores the place that each order got in the draw. The best places are stored first, so that the winners
// can get their units while the other places are still being stored.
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
		// The place of at least one order could not be stored, for example because the order's row is damaged. The draw
		// stays unfinished, so that a later run can try again. Orders whose places are stored can already get their
		// units.
		return err
	}
	if _, err := s.commands.Do(ctx, slug, sale.FinishDraw{}); err != nil {
		return err
	}
	return s.ledger.DeleteUnusedDrawLists(ctx, slug)
}

type placeAssignment struct {
	sale.AssignPlace
	joined int64
}

// pendingPlaces finds the orders whose place (rank) in the draw is not stored yet. It returns each order's ID with the
// place that the draw gave to the order. The best place comes first.
func (s *Scheduler) pendingPlaces(ctx context.Context, current sale.Sale) ([]placeAssignment, error) {
	list, places, err := s.ledger.ReadDrawResult(ctx, current)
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
