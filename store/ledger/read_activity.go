package ledger

import (
	"context"
	"fmt"
	"time"

	"doorbuster/sale"
)

// AdminLog returns one page of the sale's admin log, newest first. A journal entry belongs to the admin log if an
// operator caused the entry, or if the entry changed something other than orders. The page contains only entries whose
// numbers are lower than the argument "before".
func (l *Reader) AdminLog(ctx context.Context, slug string, before int64) ([]sale.Entry, error) {
	if _, err := l.findSale(ctx, l.reads, slug); err != nil {
		return nil, err
	}
	const clause = `admin = 1 AND seq < ? ORDER BY seq DESC LIMIT ?`
	return selectEntries(ctx, l.reads, slug, clause, before, maxEntriesPerRead)
}

// OrderRate is a time series of the number of orders that were created in each second.
type OrderRate struct {
	From   time.Time // the start of the first one-second interval; Orders[0] is the count for that interval
	Orders []int64
}

// OrderRate returns the number of new orders in each second, for a window of the given number of seconds. The window
// ends now. If the sale has ended, the window ends at the sale's last order instead.
func (l *Reader) OrderRate(ctx context.Context, slug string, seconds int) (OrderRate, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return OrderRate{}, err
	}
	span := time.Duration(seconds-1) * time.Second
	end, err := l.endOfRateWindow(ctx, s)
	if err != nil {
		return OrderRate{}, fmt.Errorf("reading the order rate of %s: %w", slug, err)
	}
	rate := OrderRate{From: end.Add(-span), Orders: make([]int64, seconds)}

	const query = `SELECT SUBSTR(at, 1, 19) AS tick, SUM(created) AS orders FROM journal /*! FORCE INDEX (by_time) */
		WHERE sale_id = ? AND at >= ? AND at < ? GROUP BY tick`
	var sums []struct {
		Tick   string
		Orders int64
	}
	if err := l.reads.SelectContext(ctx, &sums, query, s.id, rate.From, end.Add(time.Second)); err != nil {
		return OrderRate{}, fmt.Errorf("reading the order rate of %s: %w", slug, err)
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

// endOfRateWindow returns the end of the period that [Reader.OrderRate] covers, rounded down to whole seconds. The
// period normally ends now. If the sale has ended and has orders, the period ends at the time of the newest order.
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
