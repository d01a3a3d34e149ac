package main

import (
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// empty measures a net/http handler that does nothing, under requests to order.
func empty(s *stage) (figures, error) {
	url, err := s.startReference("empty")
	if err != nil {
		return nil, err
	}
	r, err := s.timed(url).Run(s.ctx, accepted(hotOrder))
	return figures{"rate": rate(r.Visits, r.Elapsed)}, err
}

// baseline starts the processes of a reference with these items, and returns
// the URL of the first.
func (s *stage) baseline(items []wire.NewItem, processes ...string) (url string, err error) {
	for _, statement := range referenceSchema() {
		if _, err := s.db.ExecContext(s.ctx, statement); err != nil {
			return "", err
		}
	}
	for _, item := range items {
		if _, err := s.db.ExecContext(s.ctx, `INSERT INTO items (sku, stock) VALUES (?, ?)`, item.SKU, item.Stock); err != nil {
			return "", err
		}
		if err := s.redis.Client.Set(s.ctx, "stock:"+item.SKU, item.Stock, 0).Err(); err != nil {
			return "", err
		}
	}
	for i := len(processes) - 1; i >= 0 && err == nil; i-- {
		url, err = s.startReference(processes[i])
	}
	return url, err
}

const referenceSold = `SELECT SUM(sold) FROM items`

// committedBy measures the orders that a reference commits on one hot item. The
// load is a number of orders, since textbook takes them far faster than it commits.
func committedBy(processes ...string) func(*stage) (figures, error) {
	return func(s *stage) (figures, error) {
		url, err := s.baseline(items(1, sale.MaxStock), processes...)
		if err != nil {
			return nil, err
		}
		start := time.Now()
		r, err := counted(url, int(1200*s.duration.Seconds())).Run(s.ctx, accepted(hotOrder))
		if err != nil {
			return nil, err
		}
		if err := s.await(referenceSold, r.Visits); err != nil {
			return nil, err
		}
		found := figures{"rate": rate(r.Visits, time.Since(start)), "p99": millis(r.Latency(crowd.Ordering, 0.99))}
		return found, s.await(`SELECT COUNT(*) FROM orders`, r.Visits)
	}
}
