// Package metrics holds what one process counts for Prometheus. Every label
// takes its values from a fixed set: none names a sale, an item or a buyer.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"doorbuster/sale"
)

// Metrics is one process's counters.
type Metrics struct {
	Registry *prometheus.Registry

	Requests           *prometheus.CounterVec
	Latency            *prometheus.HistogramVec
	BatchSize          *prometheus.HistogramVec
	Transactions       prometheus.Histogram
	Created            prometheus.Counter
	Rollbacks          *prometheus.CounterVec
	Rebuilds, Restores prometheus.Counter
	Cache              *prometheus.CounterVec
}

// New returns counters that are all at zero.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(prometheus.WrapRegistererWithPrefix("doorbuster_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5}
	m := &Metrics{
		Registry: registry,
		Requests: counter("requests_total", "Requests to the door, by a problem's code or else the status.", "route", "outcome"),
		Latency: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "request_seconds", Help: "Time to answer at the door, a held poll's wait included.", Buckets: seconds,
		}, []string{"route"}),
		BatchSize: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "batch_size", Help: "Requests in one round trip to the gate (reserve), or commands in one transaction (commit).",
			Buckets: prometheus.ExponentialBuckets(1, 2, 11),
		}, []string{"stage"}),
		Transactions: with.NewHistogram(prometheus.HistogramOpts{
			Name: "transaction_seconds", Help: "Time of one transaction, its wait for the sale's lock included.", Buckets: seconds,
		}),
		Created:   counter("orders_created_total", "Orders that this process has created.").WithLabelValues(),
		Rollbacks: counter("rollbacks_total", "Accepted orders that failed, and gave their units back.", "reason"),
		Rebuilds:  counter("rebuilds_total", "Gates that were rebuilt from their journals.").WithLabelValues(),
		Restores:  counter("restores_total", "Sales that were paused because MySQL had lost commits.").WithLabelValues(),
		Cache:     counter("cache_results_total", "Reads of the cache: fresh, stale, loaded or error.", "family", "result"),
	}
	for _, reason := range []sale.Code{sale.SoldOut, sale.LimitReached, sale.SaleEnded, sale.Rejected} {
		m.Rollbacks.WithLabelValues(string(reason)) // so that the first one shows as an increase
	}
	return m
}

// Count counts what a transaction has done to the shop's orders.
func (m *Metrics) Count(s sale.Sale, entries []sale.Entry) {
	if s.Rehearsal {
		return
	}
	for _, e := range entries {
		m.Created.Add(float64(e.Created()))
		for i := range e.Changes {
			if c := &e.Changes[i]; c.Kind == sale.OrderFailed {
				m.Rollbacks.WithLabelValues(string(c.Order.Reason)).Inc()
			}
		}
	}
}
