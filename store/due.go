package store

import (
	"context"
	"time"

	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// These find and do the work that falls due with time.

// Dated is a sale, and when it was read by the database's clock.
type Dated = ledger.Dated

// LiveNow returns the sales that are not closed, with the time.
func (s *Store) LiveNow(ctx context.Context) ([]Dated, error) { return s.ledger.LiveNow(ctx) }

// OverdueReservations returns up to [MaxCommands] of the oldest reservations that have waited for the ledger
// for at least age, after skipping so many.
func (s *Store) OverdueReservations(
	ctx context.Context, slug string, age time.Duration, skip int,
) ([]sale.Order, error) {
	found, err := s.gate.Overdue(ctx, slug, age, skip)
	damage := err
	for _, f := range found {
		if f.Damage != nil {
			damage = f.Damage
		}
	}
	s.condemnIfDamaged(ctx, slug, damage)
	return s.readable(slug, found), err
}

// OverdueOrders returns up to [MaxCommands] of a sale's unpaid orders that should have expired by now.
func (s *Store) OverdueOrders(ctx context.Context, current Awaiting) ([]sale.OrderID, error) {
	return s.ledger.Overdue(ctx, current, MaxCommands)
}

// CloseIfOver closes a sale that ended at least delay ago, if it has nothing queued, waiting or unpaid.
func (s *Store) CloseIfOver(ctx context.Context, slug string, delay time.Duration) error {
	// One script reads all of this, so no reservation can slip in between.
	view, err := s.gate.Look(ctx, slug)
	if err != nil {
		return err
	}
	if view.Phase != gate.Ready || view.Queued > 0 || view.Now.Before(view.EndsAt.Add(delay)) {
		return nil
	}
	// If a receipt has an order that Redis forgot, the journal moves on, and the sale does not close this time.
	pass, err := s.recordReceipts(ctx, slug, 0)
	if !pass.finished || pass.stuck > 0 {
		return err
	}
	_, err = s.Do(ctx, slug, sale.Close{At: view.Position})
	return err
}
