// Package metrics defines the Prometheus metrics of one process. Every label has a fixed set of values, which keeps the
// cardinality low. No label contains a sale, an item or a buyer.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics contains the counters, gauges and histograms of one process.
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

// New returns metrics that are all zero.
//
// If a package knows all values of a label, the package should create the series for each value at startup. Otherwise a
// series appears only at its first use, and Prometheus never sees the initial 0. If a sale then starts and ends between
// two scrapes, Prometheus sees only the final value, and rate() shows no increase.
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
			Help: "Requests to the door. " +
				"The label 'outcome' is the error code, or the HTTP status if there is no error code.",
		}, []string{"route", "outcome"}),
		Latency: with.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "request_seconds",
			Help:    "The time that the door takes to answer a request. For a long poll, this includes the wait.",
			Buckets: seconds,
		}, []string{"route"}),
		BatchSize: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "batch_size",
			Help: "The size of each batch of work. " +
				"The stage 'reserve' counts the requests in one round trip to Redis. " +
				"The stage 'receipt' counts the orders in one write of receipts to MySQL. " +
				"The stage 'commit' counts the commands in one MySQL transaction.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 11),
		}, []string{"stage"}),
		BufferedOrders: with.NewGauge(prometheus.GaugeOpts{
			Name: "orders_without_receipt",
			Help: "Accepted orders that this door keeps in memory until MySQL is reachable again.",
		}),
		Transactions: with.NewHistogram(prometheus.HistogramOpts{
			Name:    "transaction_seconds",
			Help:    "The duration of one MySQL transaction, including the wait for the sale's lock.",
			Buckets: seconds,
		}),
		Created: with.NewCounter(prometheus.CounterOpts{
			Name: "orders_created_total",
			Help: "Orders that this process has created.",
		}),
		Rollbacks: with.NewCounterVec(prometheus.CounterOpts{
			Name: "rollbacks_total",
			Help: "Orders that were accepted and then failed, so that their units were released.",
		}, []string{"reason"}),
		Rebuilds: with.NewCounter(prometheus.CounterOpts{
			Name: "rebuilds_total",
			Help: "How many times a sale's gate (its state in Redis) was rebuilt from its journal in MySQL.",
		}),
		Restores: with.NewCounter(prometheus.CounterOpts{
			Name: "restores_total",
			Help: "Sales that were paused because MySQL had lost committed data.",
		}),
		Cache: with.NewCounterVec(prometheus.CounterOpts{
			Name: "cache_results_total",
			Help: "Cache reads. The label 'result' is 'fresh', 'stale', 'loaded' (a cache miss) or 'error'.",
		}, []string{"family", "result"}),
	}
	for _, stage := range []string{"reserve", "receipt", "commit"} {
		m.BatchSize.WithLabelValues(stage)
	}
	return m
}
