package doctor

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/store"
	"doorbuster/tasks"
)

// Vitals is the metrics that are read from the stores at each scrape. Every process gives the same values.
// Those of a store that is away are left out.
type Vitals struct {
	Store *store.Store
	Queue *tasks.Queue
}

// Describe describes nothing in advance, since the set varies.
func (Vitals) Describe(chan<- *prometheus.Desc) {}

// Collect reads the stores.
func (v Vitals) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	g := gauges(out)
	var reading sync.WaitGroup
	reading.Go(func() {
		err := v.readRedis(ctx, g)
		g.sendFlag("redis_up", "Whether Redis answers.", err == nil)
	})
	reading.Go(func() {
		err := v.readMySQL(ctx, g)
		g.sendFlag("mysql_up", "Whether MySQL answers.", err == nil)
	})
	reading.Wait()
}

type gauges chan<- prometheus.Metric

func (g gauges) send(name, help string, value float64) {
	description := prometheus.NewDesc("doorbuster_"+name, help, nil, nil)
	g <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value)
}

func (g gauges) sendFlag(name, help string, on bool) {
	if on {
		g.send(name, help, 1)
	} else {
		g.send(name, help, 0)
	}
}

func (v Vitals) readRedis(ctx context.Context, g gauges) error {
	backlog, err := v.Store.Backlog(ctx)
	if err != nil {
		return err
	}
	g.send("queued_orders", "Orders that wait to be recorded, in all sales.", float64(backlog.Orders))
	g.send("oldest_queued_seconds", "The age of the oldest queued order.", backlog.Waited.Seconds())
	workers, err := v.Queue.Workers()
	if err != nil {
		return err
	}
	g.send("workers", "Workers that were alive in the last ten seconds.", float64(workers))
	return nil
}

func (v Vitals) readMySQL(ctx context.Context, g gauges) error {
	live, err := v.Store.LiveSales(ctx)
	if err != nil {
		return err
	}
	webhookLag, err := v.Store.WebhookLag(ctx)
	if err != nil {
		return err
	}
	g.send("webhook_lag_seconds", "The age of the oldest event that the webhook has not taken.", webhookLag.Seconds())
	gateLag := v.Store.GateLag(ctx, live)
	g.send("gate_lag_entries", "How many journal entries the furthest gate is behind.", float64(gateLag))
	return nil
}
