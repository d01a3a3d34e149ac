// Package doctor looks at a deployment: once before a sale, and at every scrape.
package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/wire"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
	"doorbuster/tasks"
)

type examination struct {
	wire.Checkup
	ledger *ledger.Ledger
	redis  redis.UniversalClient
}

// Examine checks the stores and what runs on them. It changes nothing.
func Examine(ctx context.Context, l *ledger.Ledger, client redis.UniversalClient) wire.Checkup {
	ctx, cancel := context.WithTimeout(ctx, 25*time.Second)
	defer cancel()
	e := &examination{Checkup: wire.Checkup{OK: true}, ledger: l, redis: client}
	mysqlUp, masters := e.checkMySQL(ctx), e.checkRedis(ctx)
	if !mysqlUp || masters == nil {
		return e.Checkup
	}
	installation, err := l.Installation(ctx)
	if err != nil {
		e.find("schema", wire.Failure, false, err.Error(), "Start doorbuster serve, api or worker, which creates the tables.")
		return e.Checkup
	}
	if err := e.checkWork(ctx, tasks.NewQueue(client, installation), masters); err != nil {
		e.find("stores", wire.Failure, false, err.Error(), "A store stopped answering. Run this again.")
	}
	return e.Checkup
}

// find notes a check, which has that level and advice unless all is well.
func (e *examination) find(check string, level wire.Level, well bool, detail, advice string) {
	if well {
		level, advice = wire.Fine, ""
	}
	e.OK = e.OK && level != wire.Failure
	e.Findings = append(e.Findings, wire.Finding{Check: check, Level: level, Detail: detail, Advice: advice})
}

func (e *examination) checkWork(ctx context.Context, queue *tasks.Queue, masters []gate.Server) error {
	workers, err := queue.Workers()
	if err != nil {
		return err
	}
	e.find("workers", wire.Failure, workers > 0, fmt.Sprintf("%d alive", workers),
		"Start doorbuster worker. Without one, orders stay queued and none expires.")
	paused, err := queue.Paused(ctx)
	if err != nil {
		return err
	}
	e.find("queue", wire.Failure, !paused, map[bool]string{true: "paused", false: "running"}[paused],
		"Resume it at /queues/ on the admin listener. Until then orders stay queued.")
	if err := e.checkWebhook(ctx); err != nil {
		return err
	}
	return e.checkMemory(ctx, masters)
}

func (e *examination) checkWebhook(ctx context.Context) error {
	used, err := e.ledger.WebhookUsed(ctx)
	if err != nil {
		return err
	}
	if !used {
		e.find("webhook", wire.Warning, false, "no worker has sent any",
			"If your shop expects webhooks and a sale exists, give the workers DOORBUSTER_WEBHOOK_URL.")
		return nil
	}
	lag, err := e.ledger.WebhookLag(ctx)
	e.find("webhook", wire.Warning, lag < 30*time.Second, fmt.Sprintf("the oldest undelivered event has waited %v", lag.Round(time.Second)),
		"Mend the receiver; a worker's log says what it answers. No event is lost meanwhile.")
	return err
}

// bytesPerOrder has room for long buyer ids, and for the queue's copy of a backlog.
const bytesPerOrder = 500

// checkMemory supposes that each unit left on sale becomes an order of its own,
// and that in a cluster they all fall on the fullest node.
func (e *examination) checkMemory(ctx context.Context, masters []gate.Server) error {
	live, err := e.ledger.Live(ctx)
	if err != nil {
		return err
	}
	var units int64
	for _, s := range live {
		catalogue, err := e.ledger.Catalogue(ctx, s.Slug)
		if err != nil {
			return err
		}
		for _, item := range catalogue.Items {
			units += item.Available()
		}
	}
	detail, enough := fmt.Sprintf("%d units on sale may need %d MB", units, (units*bytesPerOrder+1e6-1)/1e6), true
	if free, known := leastFree(masters); known {
		detail, enough = fmt.Sprintf("%s, and %d MB are free", detail, free/1e6), units*bytesPerOrder <= free
	}
	e.find("Redis memory", wire.Warning, enough, detail, "Raise maxmemory, or give Redis a larger machine. When it is full, new orders get 503.")
	return nil
}
