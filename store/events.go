package store

import (
	"context"
	"time"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// Events returns up to limit of a sale's events after the cursor, and the cursor to go on from. No events
// means that there are no more for now.
func (s *Store) Events(
	ctx context.Context, slug string, after sale.Cursor, limit int,
) ([]sale.Event, sale.Cursor, error) {
	return s.ledger.Events(ctx, slug, after, limit)
}

// Undelivered returns the sales that have events for the webhook and no sender.
func (s *Store) Undelivered(ctx context.Context) ([]string, error) { return s.ledger.Undelivered(ctx) }

// Delivery is one sender's turn at a sale's events.
type Delivery = ledger.Delivery

// ErrLeaseTaken says that another sender has the turn.
var ErrTaken = ledger.ErrLeaseTaken

// ClaimDelivery takes the turn at a sale's events for the time of a lease.
func (s *Store) ClaimDelivery(ctx context.Context, slug string, lease time.Duration) (*Delivery, error) {
	return s.ledger.ClaimDelivery(ctx, slug, lease)
}

// WebhookUsed reports whether a worker has ever set out to send events.
func (s *Store) WebhookUsed(ctx context.Context) (bool, error) { return s.ledger.WebhookUsed(ctx) }

// WebhookLag returns the age of the oldest event that workers are trying to send.
func (s *Store) WebhookLag(ctx context.Context) (time.Duration, error) {
	return s.ledger.WebhookLag(ctx)
}
