package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// The scenario "empty" measures the throughput of a net/http server whose handler does no work.
func empty(s *scenarioRun) (figures, error) {
	url, err := s.startReference("empty")
	if err != nil {
		return nil, err
	}
	r, err := s.timedLoad(url).Run(s.ctx, accepted(hotOrder))
	if err != nil {
		return nil, err
	}
	return figures{"rate": rate(r.Visits, r.Elapsed)}, nil
}

// The baseline method starts a reference server, which is a simple order server for comparison with Doorbuster. The
// method stores the items' stock in MySQL and Redis, starts the given processes, and returns the first process's URL.
func (s *scenarioRun) baseline(items []wire.NewItem, processes ...string) (url string, err error) {
	for _, statement := range referenceSchema() {
		if _, err := s.db.ExecContext(s.ctx, statement); err != nil {
			return "", err
		}
	}
	for _, item := range items {
		const insert = `INSERT INTO items (sku, stock) VALUES (?, ?)`
		if _, err := s.db.ExecContext(s.ctx, insert, item.SKU, item.Stock); err != nil {
			return "", err
		}
		if err := s.redis.Client.Set(s.ctx, "stock:"+item.SKU, item.Stock, 0).Err(); err != nil {
			return "", err
		}
	}
	for _, name := range slices.Backward(processes) {
		url, err = s.startReference(name)
		if err != nil {
			return "", err
		}
	}
	return url, nil
}

const referenceSold = `SELECT SUM(sold) FROM items`

// committedBy measures how many orders per second a reference server commits to MySQL for a single item. The number of
// orders is fixed, not the duration. One of the servers ("textbook") accepts orders much faster than it commits them.
// With a fixed duration, the test would have to wait for a long queue of uncommitted orders.
func committedBy(processes ...string) func(*scenarioRun) (figures, error) {
	return func(s *scenarioRun) (figures, error) {
		url, err := s.baseline(items(1, sale.MaxStock), processes...)
		if err != nil {
			return nil, err
		}
		load := countedLoad(url, int(1200*s.duration.Seconds()))
		start := time.Now()
		r, err := load.Run(s.ctx, accepted(hotOrder))
		if err != nil {
			return nil, err
		}
		if err := s.await(referenceSold, r.Visits); err != nil {
			return nil, err
		}
		result := commitFigures(r, time.Since(start))
		return result, s.await(orderRows, r.Visits)
	}
}

// skipLocked measures the fastest known design that uses only MySQL. That design has one row for each unit. The
// scenario tries several numbers of connections to MySQL, and reports the best result.
func skipLocked(s *scenarioRun) (figures, error) {
	if _, err := s.baseline(nil); err != nil {
		return nil, err
	}
	best := figures{}
	for _, conns := range []int{16, 32, 64, 128} {
		perSecond, err := s.skipLockedRate(conns)
		if err != nil {
			return nil, err
		}
		if perSecond > best["rate"] {
			best = figures{"rate": perSecond, "connections": float64(conns)}
		}
	}
	return best, nil
}

// skipLockedRate starts with empty tables, so that MySQL has no deleted rows to skip. The first orders are not
// measured, because they open the connections to MySQL.
func (s *scenarioRun) skipLockedRate(conns int) (float64, error) {
	const warmUp = 500
	orders := int(2500 * s.duration.Seconds())
	rows := make([]string, warmUp+orders)
	for n := range rows {
		rows[n] = fmt.Sprintf("('%s', %d)", sku(0), n)
	}
	addUnits := `INSERT INTO units VALUES ` + strings.Join(rows, ",")
	for _, statement := range []string{`TRUNCATE orders`, `TRUNCATE units`, addUnits} {
		if _, err := s.db.ExecContext(s.ctx, statement); err != nil {
			return 0, err
		}
	}
	url, err := s.startReference(fmt.Sprint("skip-locked:", conns))
	if err != nil {
		return 0, err
	}
	if _, err := countedLoad(url, warmUp).Run(s.ctx, accepted(hotOrder)); err != nil {
		return 0, err
	}
	r, err := countedLoad(url, orders).Run(s.ctx, accepted(hotOrdersAfter(warmUp)))
	if err != nil {
		return 0, err
	}
	return rate(orders, r.Elapsed), errors.Join(s.await(orderRows, len(rows)), s.await(`SELECT COUNT(*) FROM units`, 0))
}
