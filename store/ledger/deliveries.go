package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"doorbuster/sale"
)

// Undelivered returns the sales that have events for the webhook and no sender.
// A closed sale whose events are delivered is marked, and not read again.
func (l *Ledger) Undelivered(ctx context.Context) (slugs []string, err error) {
	err = l.db.SelectContext(ctx, &slugs, `SELECT slug FROM sales s /*! FORCE INDEX (by_delivered) */ JOIN deliveries d ON d.sale_id = s.id
		WHERE delivered = 0 AND rehearsal = 0 AND (closed = 1 OR d.seq < s.seq OR remaining > 0)
		AND (busy_until IS NULL OR busy_until <= ?)`, time.Now().UTC())
	if err != nil {
		return nil, fmt.Errorf("listing sales with events to send: %w", err)
	}
	return slugs, nil
}

// Delivery is one sender's turn at a sale's events.
type Delivery struct {
	Sent     sale.Cursor
	Failures int // in a row

	ledger       *Ledger
	slug, sender string
}

// ErrTaken says that another sender has the turn.
var ErrTaken = errors.New("another worker is sending these events")

// Claim takes the turn for the time of a lease.
func (l *Ledger) Claim(ctx context.Context, slug string, lease time.Duration) (*Delivery, error) {
	d, now := &Delivery{ledger: l, slug: slug, sender: rand.Text()}, time.Now().UTC()
	err := d.update(ctx, `sender = ?, busy_until = ?`, `(busy_until IS NULL OR busy_until <= ?)`, row{d.sender, now.Add(lease)}, now)
	if err != nil {
		return nil, err
	}
	err = l.db.QueryRowContext(ctx, `SELECT seq, token, remaining, attempts FROM deliveries WHERE sale_id = `+saleID, slug).
		Scan(&d.Sent.Seq, &d.Sent.Token, &d.Sent.Remaining, &d.Failures)
	if err != nil {
		return nil, fmt.Errorf("reading the webhook's cursor of %s: %w", slug, err)
	}
	return d, nil
}

// Save stores Sent and Failures, and keeps other senders away for that long.
func (d *Delivery) Save(ctx context.Context, busy time.Duration) error {
	return d.update(ctx, `seq = ?, token = ?, remaining = ?, attempts = ?, busy_until = ?`, `sender = ?`,
		row{d.Sent.Seq, d.Sent.Token, d.Sent.Remaining, d.Failures, time.Now().UTC().Add(busy)}, d.sender)
}

// Finish ends the turn. If the sale is closed and has nothing after Sent, it is
// marked as delivered until it next changes.
func (d *Delivery) Finish(ctx context.Context) error {
	if err := d.Save(ctx, 0); err != nil || d.Sent.Remaining > 0 {
		return err
	}
	s, err := findSale(ctx, d.ledger.db, d.slug)
	if err != nil || !s.Closed { // and so a live sale's lock is never touched
		return err
	}
	if _, err := d.ledger.db.ExecContext(ctx, `UPDATE sales SET delivered = 1 WHERE slug = ? AND seq = ?`, d.slug, d.Sent.Seq); err != nil {
		return fmt.Errorf("marking %s as delivered: %w", d.slug, err)
	}
	return nil
}

func (d *Delivery) update(ctx context.Context, set, condition string, values row, operand any) error {
	s, err := findSale(ctx, d.ledger.db, d.slug) // as a subquery of the UPDATE, it could wait for the sale's lock
	if err != nil {
		return err
	}
	result, err := d.ledger.db.ExecContext(ctx, `UPDATE deliveries SET `+set+` WHERE sale_id = ? AND `+condition, append(values, s.id, operand)...)
	if err != nil {
		return fmt.Errorf("moving the webhook's cursor of %s: %w", d.slug, err)
	}
	if n, _ := result.RowsAffected(); n == 0 {
		return ErrTaken
	}
	return nil
}
