package doctor

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/store"
	"doorbuster/tasks"
)

// HealthCollector is a Prometheus collector that reads its values from MySQL and Redis at every scrape. All processes
// read the same servers, so every process reports the same values. A metric that cannot be read is left out of the
// scrape.
type HealthCollector struct {
	Servers *store.Servers
	Store   *store.Store
	Queue   *tasks.Queue
}

// Describe sends no descriptors, so Prometheus treats HealthCollector as an "unchecked collector". This allows the set
// of metrics to differ between scrapes.
func (HealthCollector) Describe(chan<- *prometheus.Desc) {}

// Collect reads the metrics from MySQL and Redis. The metric mysql_up depends only on whether MySQL responds, and
// redis_up only on whether Redis responds. So an outage of one server is never reported as an outage of both.
func (h HealthCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), healthTimeout+2*time.Second)
	defer cancel()
	g := gauges(out)
	health := Health(ctx, h.Servers, h.Queue)
	g.sendFlag("redis_up", "1 if this process can reach Redis, and 0 otherwise.", health.Redis)
	g.sendFlag("mysql_up", "1 if this process can reach MySQL, and 0 otherwise.", health.MySQL)
	if health.Workers != nil {
		g.send("workers", "The number of workers that were alive in the last 10 seconds.", float64(*health.Workers))
	}
	if health.Redis {
		h.readRedis(ctx, g)
	}
	if health.MySQL {
		h.readMySQL(ctx, g)
	}
	if health.Redis && health.MySQL {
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
		g.send("queued_orders", "The number of orders in all sales that are accepted but not recorded yet.",
			float64(backlog.Orders))
		g.send("oldest_queued_seconds", "The age of the oldest order that is accepted but not recorded yet.",
			backlog.OldestAge.Seconds())
	}
}

func (h HealthCollector) readMySQL(ctx context.Context, g gauges) {
	if slowest, err := h.Store.Ledger.SlowestWebhook(ctx); err == nil {
		g.send("webhook_lag_seconds", "The age of the oldest event that the webhook's receiver has not accepted yet.",
			slowest.Lag.Seconds())
	}
	if live, err := h.Store.Ledger.LiveSales(ctx); err == nil {
		var waiting int64
		var overdue time.Duration
		for _, s := range live {
			waiting += s.Totals.Waiting
			overdue = max(overdue, s.DrawOverdue(h.Store.Now()))
		}
		g.send("waiting_orders", "The number of orders on the waiting lists of all sales.", float64(waiting))
		g.send("draw_overdue_seconds", "Seconds since the scheduled start of the oldest unfinished draw.",
			overdue.Seconds())
	}
	if suspended, err := h.Store.BackOffice.CountSuspendedSales(ctx); err == nil {
		g.send("expiry_held_sales", "The number of sales in which an outage has suspended the expiry of unpaid orders.",
			float64(suspended))
	}
}

func (h HealthCollector) readBoth(ctx context.Context, g gauges) {
	live, err := h.Store.Ledger.LiveSales(ctx)
	if err != nil {
		return
	}
	lag := h.Store.BackOffice.GateLag(ctx, live)
	// When a gate does not respond in time, GateLag assumes that the gate has applied no journal entries. The result
	// may then be higher than the real lag. So do not report the lag after a timeout.
	if ctx.Err() == nil {
		g.send("gate_lag_entries", "Journal entries that a gate has not applied yet (maximum of all sales).",
			float64(lag))
	}
}
