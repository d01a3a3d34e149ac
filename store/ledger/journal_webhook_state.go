package ledger

import (
	"context"
	"fmt"
	"time"

	"doorbuster/sale"
)

// WebhookUsed reports whether any worker has ever tried to send events to a webhook.
func (l *Reader) WebhookUsed(ctx context.Context) (used bool, err error) {
	err = l.reads.GetContext(ctx, &used, `SELECT EXISTS (SELECT 1 FROM deliveries WHERE busy_until IS NOT NULL)`)
	return used, err
}

// firstUndelivered is an SQL join from the deliveries table (alias d) to the journal (alias j). It selects the sale's
// first journal entry that still has events to send to the webhook.
const firstUndelivered = `JOIN journal j ON j.sale_id = d.sale_id
	AND j.seq = CASE WHEN d.remaining > 0 THEN d.seq ELSE d.seq + 1 END`

// If no worker has tried to send a sale's events for the duration webhookIdleTimeout, we assume that no worker has a
// webhook configured.
const webhookIdleTimeout = 2 * time.Minute

// WebhookState says how far the webhook is behind in one sale.
type WebhookState struct {
	Slug         string
	Lag          time.Duration // the age of the oldest event that workers are trying to send
	Failures     int
	LastError    string `db:"last_error"`
	RefusedEvent string `db:"refused_event"`
}

// SlowestWebhook returns the state of the sale with the oldest event that workers are trying to send. The result is
// empty if there is no such event.
func (l *Reader) SlowestWebhook(ctx context.Context) (WebhookState, error) {
	states, err := l.webhookStates(ctx, `ORDER BY j.at LIMIT 1`)
	if len(states) == 0 {
		return WebhookState{}, err
	}
	return states[0], nil
}

// WebhookStates returns the webhook's state by slug. It omits a sale if no worker is trying to send its events.
func (l *Reader) WebhookStates(ctx context.Context, sales []ListedSale) (map[string]WebhookState, error) {
	states, err := l.webhookStates(ctx, `AND d.sale_id IN `+placeholders(len(sales)), idsOf(sales)...)
	bySlug := map[string]WebhookState{}
	for _, state := range states {
		bySlug[state.Slug] = state
	}
	return bySlug, err
}

func (l *Reader) webhookStates(ctx context.Context, clause string, args ...any) ([]WebhookState, error) {
	now, err := l.now(ctx, l.reads)
	if err != nil {
		return nil, err
	}
	var rows []struct {
		WebhookState
		At time.Time
	}
	query := `SELECT /*! STRAIGHT_JOIN */ s.slug, j.at, d.attempts AS failures, d.last_error, d.refused_event
		FROM deliveries d JOIN sales s ON s.id = d.sale_id ` + firstUndelivered + `
		WHERE s.delivered = 0 AND d.busy_until > ? ` + clause
	err = l.reads.SelectContext(ctx, &rows, query, append(arguments{now.Add(-webhookIdleTimeout)}, args...)...)
	if err != nil {
		return nil, fmt.Errorf("reading the webhook's progress: %w", err)
	}
	states := make([]WebhookState, len(rows))
	for i, row := range rows {
		states[i] = row.WebhookState
		states[i].Lag = max(0, now.Sub(row.At))
	}
	return states, nil
}

// OldestUndelivered returns the time of the sale's oldest event that still waits for delivery to the webhook. It
// returns the zero time if there is no such event, or if no webhook carries the event "order.unpaid".
//
// The argument hasWebhook is true if the calling worker has a webhook that carries this event. The webhook of another
// worker counts too, if that worker has recently tried to send the sale's events.
func (l *Reader) OldestUndelivered(ctx context.Context, s ScheduledSale, hasWebhook bool) (time.Time, error) {
	const query = `SELECT j.at FROM deliveries d ` + firstUndelivered + `
		WHERE d.sale_id = ? AND (? OR busy_until > ? AND d.kinds & ? <> 0)`
	var oldest []time.Time
	err := l.db.SelectContext(ctx, &oldest, query,
		s.id, hasWebhook && !s.Rehearsal, s.Now.Add(-webhookIdleTimeout), int64(sale.TypeSet(sale.OrderUnpaid)))
	if err != nil {
		return time.Time{}, fmt.Errorf("reading the webhook's cursor of %s: %w", s.Slug, err)
	}
	if len(oldest) == 0 {
		return time.Time{}, nil
	}
	return oldest[0].UTC(), nil
}
