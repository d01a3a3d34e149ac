package doctor

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/store"
	"doorbuster/tasks"
)

// HealthCollector is the metrics that are read from the stores at each scrape. Every process gives the same values.
// One that cannot be read is left out.
type HealthCollector struct {
	Servers *store.Servers
	Store   *store.Store
	Queue   *tasks.Queue
}

// Describe describes nothing in advance, since the set varies.
func (HealthCollector) Describe(chan<- *prometheus.Desc) {}

// Collect reads the stores. Whether one is up rests on its own answer alone, and not on what else can be read.
func (h HealthCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	g := gauges(out)
	var redisUp, mysqlUp bool
	var reading sync.WaitGroup
	reading.Go(func() {
		_, err := h.Servers.RedisMasters(ctx)
		redisUp = err == nil
		if redisUp {
			h.readRedis(ctx, g)
		}
	})
	reading.Go(func() {
		mysqlUp = h.Servers.MySQL.Ping(ctx) == nil
		if mysqlUp {
			h.readMySQL(ctx, g)
		}
	})
	reading.Wait()
	g.sendFlag("redis_up", "Whether Redis answers.", redisUp)
	g.sendFlag("mysql_up", "Whether MySQL answers.", mysqlUp)
	if redisUp && mysqlUp {
		h.readBoth(ctx, g)
	}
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

func (h HealthCollector) readRedis(ctx context.Context, g gauges) {
	if backlog, err := h.Store.BackOffice.Backlog(ctx); err == nil {
		g.send("queued_orders", "Orders that wait to be recorded, in all sales.", float64(backlog.Orders))
		g.send("oldest_queued_seconds", "The age of the oldest queued order.", backlog.Waited.Seconds())
	}
	if ctx.Err() != nil {
		return // the queue's library takes no deadline
	}
	if workers, err := h.Queue.Workers(); err == nil {
		g.send("workers", "Workers that were alive in the last ten seconds.", float64(workers))
	}
}

func (h HealthCollector) readMySQL(ctx context.Context, g gauges) {
	if lag, err := h.Store.Ledger.WebhookLag(ctx); err == nil {
		g.send("webhook_lag_seconds", "The age of the oldest event that the webhook has not taken.", lag.Seconds())
	}
	if live, err := h.Store.Ledger.LiveSales(ctx); err == nil {
		var waiting int64
		var overdue time.Duration
		for _, s := range live {
			waiting += s.Totals.Waiting
			overdue = max(overdue, s.DrawOverdue(h.Store.Now()))
		}
		g.send("waiting_orders", "Orders that wait in a line, in all sales.", float64(waiting))
		g.send("draw_overdue_seconds", "For how long a draw has been due and not finished.", overdue.Seconds())
	}
	if suspended, err := h.Store.BackOffice.CountSuspendedSales(ctx); err == nil {
		g.send("expiry_held_sales", "Sales in which nothing expires, because of an outage.", float64(suspended))
	}
}

func (h HealthCollector) readBoth(ctx context.Context, g gauges) {
	live, err := h.Store.Ledger.LiveSales(ctx)
	if err != nil {
		return
	}
	lag := h.Store.BackOffice.GateLag(ctx, live)
	if ctx.Err() == nil { // a gate that has not answered counts as empty
		g.send("gate_lag_entries", "How many journal entries the furthest gate is behind.", float64(lag))
	}
}
