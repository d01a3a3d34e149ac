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

type checker struct {
	wire.Checkup
	servers *store.Servers
	masters []store.RedisServer
	store   *store.Store
	queue   *tasks.Queue
}

// Run checks the stores, what runs on them, and the identity provider. It changes nothing.
func Run(ctx context.Context, target Target) wire.Checkup {
	ctx, cancel := context.WithTimeout(ctx, 25*time.Second)
	defer cancel()
	c := &checker{Checkup: wire.Checkup{OK: true}, servers: target.Servers}
	if target.JWKSURL != "" {
		c.checkJWKS(ctx, target.JWKSURL)
	}
	mysqlUp := c.checkMySQL(ctx)
	redisUp := c.checkRedis(ctx)
	if !mysqlUp || !redisUp {
		return c.Checkup
	}
	installation, err := target.Servers.MySQL.Installation(ctx)
	if err != nil {
		c.fail("schema", err, "Start doorbuster serve, api or worker, which creates the tables.")
		return c.Checkup
	}
	if c.store, c.queue, err = target.Open(installation); err != nil {
		c.fail("stores", err, "Run this again.")
		return c.Checkup
	}
	for _, check := range []func(context.Context) error{c.checkWorkers, c.checkQueue, c.checkWebhook, c.checkMemory} {
		if err := check(ctx); err != nil {
			c.fail("stores", err, "Run this again once the cause is gone.")
			break
		}
	}
	return c.Checkup
}

// check is one thing that should hold.
type check struct {
	name   string
	passed bool
	detail string
	// What is found if it does not hold:
	level  wire.Level
	advice string
}

func (c *checker) report(result check) {
	finding := wire.Finding{Check: result.name, Level: wire.Fine, Detail: result.detail}
	if !result.passed {
		finding.Level = result.level
		finding.Advice = result.advice
	}
	if finding.Level == wire.Failure {
		c.OK = false
	}
	c.Findings = append(c.Findings, finding)
}

func (c *checker) fail(name string, err error, advice string) {
	c.report(check{name: name, detail: err.Error(), level: wire.Failure, advice: advice})
}

func (c *checker) checkWorkers(context.Context) error {
	workers, err := c.queue.Workers()
	if err != nil {
		return err
	}
	c.report(check{
		name:   "workers",
		passed: workers > 0,
		detail: fmt.Sprintf("%d alive", workers),
		level:  wire.Failure,
		advice: "Start doorbuster worker. Without one, orders stay queued and none expires.",
	})
	return nil
}

func (c *checker) checkQueue(ctx context.Context) error {
	paused, err := c.queue.Paused(ctx)
	if err != nil {
		return err
	}
	state := "running"
	if paused {
		state = "paused"
	}
	c.report(check{
		name:   "queue",
		passed: !paused,
		detail: state,
		level:  wire.Failure,
		advice: "Resume it at /queues/ on the admin listener. Until then orders stay queued.",
	})
	return nil
}

func (c *checker) checkWebhook(ctx context.Context) error {
	used, err := c.store.Ledger.WebhookUsed(ctx)
	if err != nil {
		return err
	}
	if !used {
		c.report(check{
			name:   "webhook",
			detail: "no worker has sent any",
			level:  wire.Warning,
			advice: "If your shop expects webhooks and a sale exists, give the workers DOORBUSTER_WEBHOOK_URL.",
		})
		return nil
	}
	lag, err := c.store.Ledger.WebhookLag(ctx)
	if err != nil {
		return err
	}
	c.report(check{
		name:   "webhook",
		passed: lag < 30*time.Second,
		detail: fmt.Sprintf("the oldest undelivered event has waited %v", lag.Round(time.Second)),
		level:  wire.Warning,
		advice: "Mend the receiver; a worker's log says what it answers. No event is lost meanwhile.",
	})
	return nil
}

// checkClock compares a server's time, which has just been read, with ours.
func (c *checker) checkClock(server string, serverTime time.Time, level wire.Level) {
	skew := time.Since(serverTime).Abs()
	c.report(check{
		name:   server + " clock",
		passed: skew < time.Second,
		detail: fmt.Sprintf("%v from this machine's", skew.Round(time.Millisecond)),
		level:  level,
		advice: "Run NTP on every machine. Redis's clock opens a sale, and MySQL's expires orders.",
	})
}
