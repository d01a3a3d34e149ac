package ledger

import (
	"context"
	"fmt"
	"time"

	"doorbuster/sale"
)

// Log returns some of a sale's entries before that one which an operator asked for, or which changed more than
// orders. The newest is first.
func (l *Reader) Log(ctx context.Context, slug string, before int64) ([]sale.Entry, error) {
	if _, err := l.findSale(ctx, l.reads, slug); err != nil {
		return nil, err
	}
	return selectEntries(ctx, l.reads, slug, `admin = 1 AND seq < ? ORDER BY seq DESC LIMIT ?`, before, maxEntriesPerRead)
}

// IsBlocked reports whether a buyer is, in that sale.
func (l *Reader) IsBlocked(ctx context.Context, slug, buyer string) (blocked bool, err error) {
	const query = `SELECT EXISTS (SELECT 1 FROM blocked_buyers WHERE sale_id = ` + saleID + ` AND buyer = ?)`
	err = l.reads.GetContext(ctx, &blocked, query, slug, buyer)
	return blocked, err
}

// Blocked returns the first thousand of a sale's blocked buyers.
func (l *Reader) Blocked(ctx context.Context, slug string) (buyers []string, err error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	const query = `SELECT buyer FROM blocked_buyers WHERE sale_id = ? ORDER BY buyer LIMIT 1000`
	err = l.reads.SelectContext(ctx, &buyers, query, s.id)
	return buyers, err
}

// OrderRate is the orders that were created in each of some seconds.
type OrderRate struct {
	From   time.Time // the first of the seconds
	Orders []int64
}

// OrderRate counts over so many seconds. They end now or, in a sale that has ended, at its last order.
func (l *Reader) OrderRate(ctx context.Context, slug string, seconds int) (OrderRate, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return OrderRate{}, err
	}
	span := time.Duration(seconds-1) * time.Second
	end, err := l.endOfRateWindow(ctx, s)
	if err != nil {
		return OrderRate{}, fmt.Errorf("reading the pace of %s: %w", slug, err)
	}
	rate := OrderRate{From: end.Add(-span), Orders: make([]int64, seconds)}

	const query = `SELECT SUBSTR(at, 1, 19) AS tick, SUM(created) AS orders FROM journal /*! FORCE INDEX (by_time) */
		WHERE sale_id = ? AND at >= ? AND at < ? GROUP BY tick`
	var sums []struct {
		Tick   string
		Orders int64
	}
	if err := l.reads.SelectContext(ctx, &sums, query, s.id, rate.From, end.Add(time.Second)); err != nil {
		return OrderRate{}, fmt.Errorf("reading the pace of %s: %w", slug, err)
	}
	for _, sum := range sums {
		at, err := time.Parse(time.DateTime, sum.Tick)
		if err != nil {
			return OrderRate{}, err
		}
		rate.Orders[at.Sub(rate.From)/time.Second] = sum.Orders
	}
	return rate, nil
}

// endOfRateWindow returns this second or, if the sale has ended, the second of its last order.
func (l *Reader) endOfRateWindow(ctx context.Context, s storedSale) (time.Time, error) {
	const query = `SELECT at FROM journal /*! FORCE INDEX (by_time) */
		WHERE sale_id = ? AND created > 0 ORDER BY at DESC LIMIT 1`
	var latest []time.Time
	err := l.reads.SelectContext(ctx, &latest, query, s.id)
	end := s.readAt
	if len(latest) > 0 && !end.Before(s.EndsAt) {
		end = latest[0]
	}
	return end.UTC().Truncate(time.Second), err
}
