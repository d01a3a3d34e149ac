package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"doorbuster/sale"
)

// Undelivered returns the sales that have events for the webhook and no sender. A closed sale whose events
// are delivered is marked, and not read again.
func (l *Ledger) Undelivered(ctx context.Context) (slugs []string, err error) {
	const query = `SELECT slug FROM sales s /*! FORCE INDEX (by_delivered) */ JOIN deliveries d ON d.sale_id = s.id
		WHERE delivered = 0 AND rehearsal = 0 AND (closed = 1 OR d.seq < s.seq OR remaining > 0)
		AND (busy_until IS NULL OR busy_until <= ?)`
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

	ledger *Ledger
	slug   string
	saleID int64 // as a subquery of an UPDATE, finding it could wait for the sale's lock
	sender string
	skew   time.Duration // of the database's clock, by which every worker reads a lease
}

// ErrTaken says that another sender has the turn.
var ErrTaken = errors.New("another worker is sending these events")

// Claim takes the turn for the time of a lease.
func (l *Ledger) Claim(ctx context.Context, slug string, lease time.Duration) (*Delivery, error) {
	s, err := l.findSale(ctx, l.db, slug)
	if err != nil {
		return nil, err
	}
	d := &Delivery{ledger: l, slug: slug, saleID: s.id, sender: rand.Text(), skew: time.Until(s.readAt)}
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
	until := time.Now().UTC().Add(d.skew + busy)
	return d.update(ctx, save,
		d.Sent.Seq, d.Sent.Token, d.Sent.Remaining, d.Sending, d.Failures, until, d.saleID, d.sender)
}

// Finish ends the turn. If the sale is closed and has nothing after Sent, it is marked as delivered until
// it next changes. A live sale's lock is never touched.
func (d *Delivery) Finish(ctx context.Context) error {
	if err := d.Save(ctx, 0); err != nil {
		return err
	}
	s, err := d.ledger.findSale(ctx, d.ledger.db, d.slug)
	if err != nil {
		return err
	}
	if !s.Closed || d.Sent.Remaining > 0 {
		return nil
	}
	_, err = d.ledger.db.ExecContext(ctx, `UPDATE sales SET delivered = 1 WHERE id = ? AND seq = ?`, s.id, d.Sent.Seq)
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
		return ErrTaken
	}
	return nil
}

// WebhookUsed reports whether a worker has ever set out to send events.
func (l *Ledger) WebhookUsed(ctx context.Context) (used bool, err error) {
	err = l.reads.GetContext(ctx, &used, `SELECT EXISTS (SELECT 1 FROM deliveries WHERE sender <> '')`)
	return used, err
}

// WebhookLag returns the age of the oldest event that workers are trying to send. With no webhook nobody
// tries, and it is 0.
func (l *Ledger) WebhookLag(ctx context.Context) (time.Duration, error) {
	const query = `SELECT j.at FROM sales s JOIN deliveries d ON d.sale_id = s.id
		JOIN journal j ON j.sale_id = s.id AND j.seq = CASE WHEN d.remaining > 0 THEN d.seq ELSE d.seq + 1 END
		WHERE s.delivered = 0 AND d.busy_until > ? ORDER BY j.at LIMIT 1`
	now, err := l.now(ctx, l.reads)
	if err != nil {
		return 0, err
	}
	lately := now.Add(-2 * time.Minute)
	var oldest []time.Time
	if err := l.reads.SelectContext(ctx, &oldest, query, lately); err != nil {
		return 0, err
	}
	if len(oldest) == 0 {
		return 0, nil
	}
	return max(0, now.Sub(oldest[0])), nil
}
