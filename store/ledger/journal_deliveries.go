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

// Undelivered returns the sales that may have events to send to the webhook. It skips a sale if a worker already has
// the lease (a temporary exclusive right) to send the sale's events. It also skips a sale whose column "delivered" is
// true. Every change to a sale sets that column to false.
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

// Delivery is a worker's lease: its exclusive right, for a limited time, to send one sale's events to the webhook.
// Delivery also contains the progress of the sending.
type Delivery struct {
	Sent sale.Cursor
	// Sending is the number of events in the webhook request that is in progress or has just failed. The value is 0 if
	// there is no such request. The request contains the events that directly follow the cursor in the field Sent.
	Sending  int
	Failures int             // the number of consecutive failed requests
	Types    sale.EventTypes // the types that the webhook carries
	// BatchLimit is the maximum number of events in the next request, or 0 for no limit. A worker sets this limit to
	// find out which event of a request the receiver refuses.
	BatchLimit int
	// LastError says why the last request failed, and is empty after a success. If the failed request contained exactly
	// one event, RefusedEvent is that event's ID.
	LastError, RefusedEvent string

	ledger *Ledger
	slug   string
	// saleID is the sale's numeric ID. Without this field, each UPDATE would need a subquery to find the ID in the
	// sales table. That subquery might have to wait for the lock on the sale's row.
	saleID int64
	sender string
	// clockSkew is how far the database's clock is ahead of the local clock. A worker has the right to send a sale's
	// events only for a limited time. All workers measure that time on the database's clock.
	clockSkew time.Duration
}

// ErrLeaseTaken means that another worker has the lease on sending the sale's events.
var ErrLeaseTaken = errors.New("another worker is sending these events")

// ClaimDelivery takes the lease on sending the sale's events, for the given duration. It returns [ErrLeaseTaken] if
// another worker has the lease.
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
	return d, d.load(ctx)
}

func (d *Delivery) load(ctx context.Context) error {
	const query = `SELECT seq, token, remaining, sending, attempts, kinds, batch_limit, last_error, refused_event
		FROM deliveries WHERE sale_id = ?`
	err := d.ledger.db.QueryRowContext(ctx, query, d.saleID).Scan(&d.Sent.Seq, &d.Sent.Token, &d.Sent.Remaining,
		&d.Sending, &d.Failures, &d.Types, &d.BatchLimit, &d.LastError, &d.RefusedEvent)
	if err != nil {
		return fmt.Errorf("reading the webhook's cursor of %s: %w", d.slug, err)
	}
	return nil
}

// Save stores the exported fields. It also renews the lease for the duration "busy". During that time, no other worker
// sends the sale's events.
func (d *Delivery) Save(ctx context.Context, busy time.Duration) error {
	const save = `UPDATE deliveries SET seq = ?, token = ?, remaining = ?, sending = ?, attempts = ?, kinds = ?,
		batch_limit = ?, last_error = ?, refused_event = ?, busy_until = ? WHERE sale_id = ? AND sender = ?`
	return d.update(ctx, save, d.Sent.Seq, d.Sent.Token, d.Sent.Remaining, d.Sending, d.Failures, int64(d.Types),
		d.BatchLimit, d.LastError, d.RefusedEvent, d.Now().Add(busy), d.saleID, d.sender)
}

// Accept moves the cursor past the events that the receiver has accepted.
func (d *Delivery) Accept(through sale.Cursor) {
	d.Sent = through
	d.Sending, d.Failures = 0, 0
	d.LastError, d.RefusedEvent = "", ""
}

// Now returns the current time according to the database's clock.
func (d *Delivery) Now() time.Time { return time.Now().UTC().Add(d.clockSkew) }

// Finish saves the progress, and gives up this worker's exclusive right to send the sale's events.
//
// If all of the sale's events have been sent, Finish also sets the sale's column "delivered" to true. It skips this
// step if another transaction has the sale's lock, because that transaction may be adding new events.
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
		return fmt.Errorf("marking the events of %s as delivered: %w", d.slug, err)
	}
	return nil
}

// The update method runs an UPDATE on the sale's row in the deliveries table. The statement's WHERE clause must check
// that this worker is allowed to take or keep the lease. If no row matches, update returns [ErrLeaseTaken].
func (d *Delivery) update(ctx context.Context, statement string, args ...any) error {
	result, err := d.ledger.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return fmt.Errorf("updating the webhook's cursor of %s: %w", d.slug, err)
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
