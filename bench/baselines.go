package main

import (
	"slices"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// empty measures the order requests per second of a net/http server whose handler does no work.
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

// baseline starts a reference server: a simple order server that the benchmark compares with Doorbuster (see
// reference.go). baseline stores the items' stock in MySQL and Redis, starts the given processes, and returns the URL
// of the first process.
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

// committedBy measures how many orders per second a reference server commits to MySQL for a single item. The test sends
// a fixed number of orders, instead of running for a fixed time. The reference server "textbook" accepts orders much
// faster than it commits them, so a fixed time would leave a long queue of uncommitted orders.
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
