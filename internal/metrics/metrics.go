// Package metrics holds what one process counts for Prometheus. Every label
// takes its values from a fixed set: none names a sale, an item or a buyer.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics is one process's counters.
type Metrics struct {
	Registry *prometheus.Registry

	Requests       *prometheus.CounterVec
	Latency        *prometheus.HistogramVec
	BatchSize      *prometheus.HistogramVec
	BufferedOrders prometheus.Gauge
	Transactions   prometheus.Histogram
	Created        prometheus.Counter
	Rollbacks      *prometheus.CounterVec
	Rebuilds       prometheus.Counter
	Restores       prometheus.Counter
	Cache          *prometheus.CounterVec
}

// New returns counters that are all at zero. Whoever knows the values of a label makes their series before the
// first use: rate() sees no rise in a series that first appears at its final value, as after a short sale.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(prometheus.WrapRegistererWithPrefix("doorbuster_", registry))
	seconds := []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5}
	m := &Metrics{
		Registry: registry,
		Requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "requests_total",
			Help: "Requests to the door, by a problem's code or else the status.",
		}, []string{"route", "outcome"}),
		Latency: with.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "request_seconds",
			Help:    "Time to answer at the door, a held poll's wait included.",
			Buckets: seconds,
		}, []string{"route"}),
		BatchSize: with.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "batch_size",
			Help:    "Requests in one call to the gate (reserve), write of receipts (receipt) or transaction (commit).",
			Buckets: prometheus.ExponentialBuckets(1, 2, 11),
		}, []string{"stage"}),
		BufferedOrders: with.NewGauge(prometheus.GaugeOpts{
			Name: "orders_without_receipt",
			Help: "Accepted orders whose receipts this door has yet to write, since MySQL was away.",
		}),
		Transactions: with.NewHistogram(prometheus.HistogramOpts{
			Name:    "transaction_seconds",
			Help:    "Time of one transaction, its wait for the sale's lock included.",
			Buckets: seconds,
		}),
		Created: with.NewCounter(prometheus.CounterOpts{
			Name: "orders_created_total",
			Help: "Orders that this process has created.",
		}),
		Rollbacks: with.NewCounterVec(prometheus.CounterOpts{
			Name: "rollbacks_total",
			Help: "Accepted orders that failed, and gave their units back.",
		}, []string{"reason"}),
		Rebuilds: with.NewCounter(prometheus.CounterOpts{
			Name: "rebuilds_total",
			Help: "Gates that were rebuilt from their journals.",
		}),
		Restores: with.NewCounter(prometheus.CounterOpts{
			Name: "restores_total",
			Help: "Sales that were paused because MySQL had lost commits.",
		}),
		Cache: with.NewCounterVec(prometheus.CounterOpts{
			Name: "cache_results_total",
			Help: "Reads of the cache: fresh, stale, loaded or error.",
		}, []string{"family", "result"}),
	}
	for _, stage := range []string{"reserve", "receipt", "commit"} {
		m.BatchSize.WithLabelValues(stage)
	}
	return m
}
