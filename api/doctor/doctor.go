// Package doctor looks at a deployment: once before a sale, and at every scrape.
package doctor

import (
	"context"
	"fmt"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Target is what the doctor examines.
type Target struct {
	Servers *store.Servers
	JWKSURL string // empty if the doors have none
	// Open returns the store and the queue of the installation with that id.
	Open func(installation string) (*store.Store, *tasks.Queue, error)
}

type examination struct {
	wire.Checkup
	servers *store.Servers
	masters []store.RedisServer
	store   *store.Store
	queue   *tasks.Queue
}

// Run checks the stores, what runs on them, and the identity provider. It changes nothing.
func Run(ctx context.Context, p Target) wire.Checkup {
	ctx, cancel := context.WithTimeout(ctx, 25*time.Second)
	defer cancel()
	e := &examination{Checkup: wire.Checkup{OK: true}, servers: p.Servers}
	if p.JWKSURL != "" {
		e.checkKeys(ctx, p.JWKSURL)
	}
	mysqlUp := e.checkMySQL(ctx)
	redisUp := e.checkRedis(ctx)
	if !mysqlUp || !redisUp {
		return e.Checkup
	}
	installation, err := p.Servers.MySQL.Installation(ctx)
	if err != nil {
		e.fail("schema", err, "Start doorbuster serve, api or worker, which creates the tables.")
		return e.Checkup
	}
	if e.store, e.queue, err = p.Open(installation); err != nil {
		e.fail("stores", err, "Run this again.")
		return e.Checkup
	}
	for _, check := range []func(context.Context) error{e.checkWorkers, e.checkQueue, e.checkWebhook, e.checkMemory} {
		if err := check(ctx); err != nil {
			e.fail("stores", err, "Run this again once the cause is gone.")
			break
		}
	}
	return e.Checkup
}

// check is one thing that should hold.
type check struct {
	name   string
	holds  bool
	detail string
	// What is found if it does not hold:
	level  wire.Level
	advice string
}

func (e *examination) note(c check) {
	finding := wire.Finding{Check: c.name, Level: wire.Fine, Detail: c.detail}
	if !c.holds {
		finding.Level = c.level
		finding.Advice = c.advice
	}
	if finding.Level == wire.Failure {
		e.OK = false
	}
	e.Findings = append(e.Findings, finding)
}

func (e *examination) fail(name string, err error, advice string) {
	e.note(check{name: name, detail: err.Error(), level: wire.Failure, advice: advice})
}

func (e *examination) checkWorkers(context.Context) error {
	workers, err := e.queue.Workers()
	if err != nil {
		return err
	}
	e.note(check{
		name:   "workers",
		holds:  workers > 0,
		detail: fmt.Sprintf("%d alive", workers),
		level:  wire.Failure,
		advice: "Start doorbuster worker. Without one, orders stay queued and none expires.",
	})
	return nil
}

func (e *examination) checkQueue(ctx context.Context) error {
	paused, err := e.queue.Paused(ctx)
	if err != nil {
		return err
	}
	state := "running"
	if paused {
		state = "paused"
	}
	e.note(check{
		name:   "queue",
		holds:  !paused,
		detail: state,
		level:  wire.Failure,
		advice: "Resume it at /queues/ on the admin listener. Until then orders stay queued.",
	})
	return nil
}

func (e *examination) checkWebhook(ctx context.Context) error {
	used, err := e.store.Ledger.WebhookUsed(ctx)
	if err != nil {
		return err
	}
	if !used {
		e.note(check{
			name:   "webhook",
			detail: "no worker has sent any",
			level:  wire.Warning,
			advice: "If your shop expects webhooks and a sale exists, give the workers DOORBUSTER_WEBHOOK_URL.",
		})
		return nil
	}
	lag, err := e.store.Ledger.WebhookLag(ctx)
	if err != nil {
		return err
	}
	e.note(check{
		name:   "webhook",
		holds:  lag < 30*time.Second,
		detail: fmt.Sprintf("the oldest undelivered event has waited %v", lag.Round(time.Second)),
		level:  wire.Warning,
		advice: "Mend the receiver; a worker's log says what it answers. No event is lost meanwhile.",
	})
	return nil
}

// checkClock compares a server's time, which has just been read, with ours.
func (e *examination) checkClock(server string, theirs time.Time, level wire.Level) {
	skew := time.Since(theirs).Abs()
	e.note(check{
		name:   server + " clock",
		holds:  skew < time.Second,
		detail: fmt.Sprintf("%v from this machine's", skew.Round(time.Millisecond)),
		level:  level,
		advice: "Run NTP on every machine. Redis's clock opens a sale, and MySQL's expires orders.",
	})
}
