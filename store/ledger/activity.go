package ledger

import (
	"context"
	"fmt"
	"time"

	"doorbuster/sale"
)

// Log returns a sale's latest entries that an operator asked for, or that changed
// more than orders. The newest is first.
func (l *Ledger) Log(ctx context.Context, slug string) ([]sale.Entry, error) {
	if _, err := findSale(ctx, l.reads, slug); err != nil {
		return nil, err
	}
	return selectEntries(ctx, l.reads, slug, `admin = 1 ORDER BY seq DESC LIMIT 50`)
}

// Blocked returns the first thousand of a sale's blocked buyers.
func (l *Ledger) Blocked(ctx context.Context, slug string) (buyers []string, err error) {
	s, err := findSale(ctx, l.reads, slug)
	if err == nil {
		err = l.reads.SelectContext(ctx, &buyers, `SELECT buyer FROM blocked_buyers WHERE sale_id = ? ORDER BY buyer LIMIT 1000`, s.id)
	}
	return buyers, err
}

// Pace returns the orders that were created in each of so many seconds, and the
// first of those. They end now or, in a sale that has gone quiet, at its last order.
func (l *Ledger) Pace(ctx context.Context, slug string, seconds int) (first time.Time, counts []int64, err error) {
	s, err := findSale(ctx, l.reads, slug)
	if err != nil {
		return first, nil, err
	}
	var latest []time.Time
	err = l.reads.SelectContext(ctx, &latest, `SELECT at FROM journal /*! FORCE INDEX (by_time) */
		WHERE sale_id = ? AND created > 0 ORDER BY at DESC LIMIT 1`, s.id)
	if err != nil {
		return first, nil, fmt.Errorf("reading the pace of %s: %w", slug, err)
	}
	span, end := time.Duration(seconds-1)*time.Second, time.Now()
	if len(latest) > 0 && end.Sub(latest[0]) > span/2 {
		end = latest[0]
	}
	first, counts = end.UTC().Truncate(time.Second).Add(-span), make([]int64, seconds)

	var sums []struct {
		Tick   string
		Orders int64
	}
	err = l.reads.SelectContext(ctx, &sums, `SELECT SUBSTR(at, 1, 19) AS tick, SUM(created) AS orders FROM journal /*! FORCE INDEX (by_time) */
		WHERE sale_id = ? AND at >= ? AND at < ? GROUP BY tick`, s.id, first, first.Add(span+time.Second))
	for i := 0; i < len(sums) && err == nil; i++ {
		var at time.Time
		if at, err = time.Parse(time.DateTime, sums[i].Tick); err == nil {
			counts[at.Sub(first)/time.Second] = sums[i].Orders
		}
	}
	return first, counts, err
}

// WebhookUsed reports whether a worker has ever set out to send events.
func (l *Ledger) WebhookUsed(ctx context.Context) (used bool, err error) {
	err = l.reads.GetContext(ctx, &used, `SELECT EXISTS (SELECT 1 FROM deliveries WHERE sender <> '')`)
	return used, err
}

// WebhookLag returns the age of the oldest event that workers are trying to send.
// With no webhook nobody tries, and it is 0.
func (l *Ledger) WebhookLag(ctx context.Context) (time.Duration, error) {
	var oldest []time.Time
	err := l.reads.SelectContext(ctx, &oldest, `SELECT j.at FROM sales s JOIN deliveries d ON d.sale_id = s.id
		JOIN journal j ON j.sale_id = s.id AND j.seq = CASE WHEN d.remaining > 0 THEN d.seq ELSE d.seq + 1 END
		WHERE s.delivered = 0 AND d.busy_until > ? ORDER BY j.at LIMIT 1`, time.Now().UTC().Add(-2*time.Minute))
	if err != nil || len(oldest) == 0 {
		return 0, err
	}
	return max(0, time.Since(oldest[0])), nil
}
