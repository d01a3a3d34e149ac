package doctor

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/store/gate"
	"doorbuster/store/ledger"
	"doorbuster/tasks"
)

// Vitals is the metrics that are read from the stores at each scrape. Every
// process gives the same values. Those of a store that is away are left out.
type Vitals struct {
	Ledger *ledger.Ledger
	Gate   *gate.Gate
	Queue  *tasks.Queue
}

// Describe describes nothing in advance, since the set varies.
func (Vitals) Describe(chan<- *prometheus.Desc) {}

// Collect reads the stores.
func (v Vitals) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	gauge := func(name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("doorbuster_"+name, help, nil, nil), prometheus.GaugeValue, value)
	}
	var reading sync.WaitGroup
	reading.Go(func() { gauge("redis_up", "Whether Redis answers.", one(v.readRedis(ctx, gauge) == nil)) })
	reading.Go(func() { gauge("mysql_up", "Whether MySQL answers.", one(v.readMySQL(ctx, gauge) == nil)) })
	reading.Wait()
}

func one(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (v Vitals) readRedis(ctx context.Context, gauge func(name, help string, value float64)) error {
	slugs, err := v.Gate.Registered(ctx)
	if err != nil {
		return err
	}
	var queued int64
	var oldest time.Duration
	for _, slug := range slugs {
		view, err := v.Gate.Look(ctx, slug)
		if err != nil {
			return err
		}
		queued, oldest = queued+view.Queued, max(oldest, view.Waited)
	}
	gauge("queued_orders", "Orders that wait to be recorded, in all sales.", float64(queued))
	gauge("oldest_queued_seconds", "The age of the oldest queued order.", oldest.Seconds())
	workers, err := v.Queue.Workers()
	if err == nil {
		gauge("workers", "Workers that were alive in the last ten seconds.", float64(workers))
	}
	return err
}

func (v Vitals) readMySQL(ctx context.Context, gauge func(name, help string, value float64)) error {
	live, err := v.Ledger.Live(ctx)
	if err != nil {
		return err
	}
	slugs := make([]string, len(live))
	for i, s := range live {
		slugs[i] = s.Slug
	}
	var lag int64
	for i, at := range v.Gate.Standings(ctx, slugs) {
		lag = max(lag, live[i].Head.Seq-at.Seq)
	}
	gauge("gate_lag_entries", "How many journal entries the furthest gate is behind.", float64(lag))
	webhook, err := v.Ledger.WebhookLag(ctx)
	if err == nil {
		gauge("webhook_lag_seconds", "The age of the oldest event that the webhook has not taken.", webhook.Seconds())
	}
	return err
}
