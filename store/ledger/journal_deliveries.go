package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// Undelivered returns the sales that have events for the webhook and no sender. A sale whose events are
// all delivered is marked, and is not read again until it changes.
func (l *Reader) Undelivered(ctx context.Context) (slugs []string, err error) {
	const query = `SELECT slug FROM sales s /*! FORCE INDEX (by_delivered) */ JOIN deliveries d ON d.sale_id = s.id
		WHERE delivered = 0 AND rehearsal = 0 AND (busy_until IS NULL OR busy_until <= ?)`
	now, err := l.Now(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.db.SelectContext(ctx, &slugs, query, now); err != nil {
		return nil, fmt.Errorf("listing sales with events to send: %w", err)
	}
	return slugs, nil
}

// Delivery is one sender's turn at a sale's events.
type Delivery struct {
	Sent     sale.Cursor
	Sending  int // events after that in the request that is in hand, or that has failed; 0 if there is none
	Failures int // in a row

	ledger    *Ledger
	slug      string
	saleID    int64 // as a subquery of an UPDATE, finding it could wait for the sale's lock
	sender    string
	clockSkew time.Duration // of the database's clock, by which every worker reads a lease
}

// ErrLeaseTaken says that another sender has the turn.
var ErrLeaseTaken = errors.New("another worker is sending these events")

// ClaimDelivery takes the turn for the time of a lease.
func (l *Ledger) ClaimDelivery(ctx context.Context, slug string, lease time.Duration) (*Delivery, error) {
	s, err := l.findSale(ctx, l.db, slug)
	if err != nil {
		return nil, err
	}
	d := &Delivery{ledger: l, slug: slug, saleID: s.id, sender: rand.Text(), clockSkew: time.Until(s.readAt)}
	now := s.readAt
	const claim = `UPDATE deliveries SET sender = ?, busy_until = ?
		WHERE sale_id = ? AND (busy_until IS NULL OR busy_until <= ?)`
	if err := d.update(ctx, claim, d.sender, now.Add(lease), d.saleID, now); err != nil {
		return nil, err
	}
	const cursor = `SELECT seq, token, remaining, sending, attempts FROM deliveries WHERE sale_id = ?`
	row := l.db.QueryRowContext(ctx, cursor, s.id)
	if err := row.Scan(&d.Sent.Seq, &d.Sent.Token, &d.Sent.Remaining, &d.Sending, &d.Failures); err != nil {
		return nil, fmt.Errorf("reading the webhook's cursor of %s: %w", slug, err)
	}
	return d, nil
}

// Save stores Sent, Sending and Failures, and keeps other senders away for that long.
func (d *Delivery) Save(ctx context.Context, busy time.Duration) error {
	const save = `UPDATE deliveries SET seq = ?, token = ?, remaining = ?, sending = ?, attempts = ?, busy_until = ?
		WHERE sale_id = ? AND sender = ?`
	until := d.Now().Add(busy)
	return d.update(ctx, save,
		d.Sent.Seq, d.Sent.Token, d.Sent.Remaining, d.Sending, d.Failures, until, d.saleID, d.sender)
}

// Now returns the time by the database's clock.
func (d *Delivery) Now() time.Time { return time.Now().UTC().Add(d.clockSkew) }

// Finish ends the turn. If the sale has nothing after Sent, it is marked as delivered until it next changes. That
// does not wait for the sale's lock: a sale that is locked is about to change anyway.
func (d *Delivery) Finish(ctx context.Context) error {
	if err := d.Save(ctx, 0); err != nil || d.Sent.Remaining > 0 {
		return err
	}
	err := d.ledger.inTransaction(ctx, func(tx *sqlx.Tx) error {
		var unchanged []int64
		query := `SELECT id FROM sales WHERE id = ? AND seq = ?` + d.ledger.skipLocked
		if err := tx.SelectContext(ctx, &unchanged, query, d.saleID, d.Sent.Seq); err != nil || len(unchanged) == 0 {
			return err
		}
		_, err := tx.ExecContext(ctx, `UPDATE sales SET delivered = 1 WHERE id = ?`, d.saleID)
		return err
	})
	if err != nil {
		return fmt.Errorf("marking %s as delivered: %w", d.slug, err)
	}
	return nil
}

// update runs a statement that changes the sale's row in deliveries only if the turn is ours to take or keep.
func (d *Delivery) update(ctx context.Context, statement string, args ...any) error {
	result, err := d.ledger.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return fmt.Errorf("moving the webhook's cursor of %s: %w", d.slug, err)
	}
	changed, err := result.RowsAffected()
	if err != nil {
		return err
	}
	if changed == 0 {
		return ErrLeaseTaken
	}
	return nil
}

// WebhookUsed reports whether a worker has ever set out to send events.
func (l *Reader) WebhookUsed(ctx context.Context) (used bool, err error) {
	err = l.reads.GetContext(ctx, &used, `SELECT EXISTS (SELECT 1 FROM deliveries WHERE sender <> '')`)
	return used, err
}

// firstUndelivered joins a row of deliveries with the first journal entry that the webhook has not wholly taken.
const firstUndelivered = `JOIN journal j ON j.sale_id = d.sale_id
	AND j.seq = CASE WHEN d.remaining > 0 THEN d.seq ELSE d.seq + 1 END`

// webhookIdleTimeout is after how long without an attempt we take it that no worker has a webhook any more.
const webhookIdleTimeout = 2 * time.Minute

// WebhookLag returns the age of the oldest event that workers are trying to send. With no webhook nobody
// tries, and it is 0.
func (l *Reader) WebhookLag(ctx context.Context) (time.Duration, error) {
	const query = `SELECT j.at FROM sales s JOIN deliveries d ON d.sale_id = s.id ` + firstUndelivered + `
		WHERE s.delivered = 0 AND d.busy_until > ? ORDER BY j.at LIMIT 1`
	now, err := l.now(ctx, l.reads)
	if err != nil {
		return 0, err
	}
	var oldest []time.Time
	if err := l.reads.SelectContext(ctx, &oldest, query, now.Add(-webhookIdleTimeout)); err != nil {
		return 0, err
	}
	if len(oldest) == 0 {
		return 0, nil
	}
	return max(0, now.Sub(oldest[0])), nil
}

// OldestUndelivered returns the time of a sale's oldest event that the webhook has not taken. It returns the zero
// time if there is none, or if no webhook is in use. A worker that has no webhook itself sees another worker's
// webhook by its attempts.
func (l *Reader) OldestUndelivered(ctx context.Context, s ScheduledSale, hasWebhook bool) (time.Time, error) {
	const query = `SELECT j.at FROM deliveries d ` + firstUndelivered + ` WHERE d.sale_id = ? AND (? OR busy_until > ?)`
	var oldest []time.Time
	err := l.db.SelectContext(ctx, &oldest, query, s.id, hasWebhook && !s.Rehearsal, s.Now.Add(-webhookIdleTimeout))
	if err != nil {
		return time.Time{}, fmt.Errorf("reading the webhook's cursor of %s: %w", s.Slug, err)
	}
	if len(oldest) == 0 {
		return time.Time{}, nil
	}
	return oldest[0].UTC(), nil
}
