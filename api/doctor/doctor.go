// Package doctor checks a deployment. [Run] looks for configuration problems before a sale, and [HealthCollector] reads
// metrics from MySQL and Redis at every Prometheus scrape.
package doctor

import (
	"context"
	"fmt"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/store"
	"doorbuster/tasks"
)

const retryAdvice = "Fix the cause of this error, and then run the checks again."

// Target is the deployment that [Run] checks.
type Target struct {
	Servers *store.Servers
	// JWKSURL is the address of the identity provider's public keys. It is empty if no provider is configured.
	JWKSURL string
	// CheckShop returns the findings about Doorbuster's own shop. It is nil if there is no such shop.
	CheckShop func(context.Context) []wire.Finding
	// Open returns the store and the task queue. Its parameter is the unique ID of this Doorbuster installation. [Run]
	// reads that ID from MySQL.
	Open func(installation string) (*store.Store, *tasks.Queue, error)
}

// checker runs the checks, and collects their findings.
type checker struct {
	wire.Checkup
	servers *store.Servers
	masters []store.RedisServer
	store   *store.Store
	queue   *tasks.Queue
}

// Run checks MySQL, Redis, the workers, the task queue, the webhook, the identity provider and the shop. It changes
// nothing.
func Run(ctx context.Context, target Target) wire.Checkup {
	ctx, cancel := context.WithTimeout(ctx, 25*time.Second)
	defer cancel()
	c := &checker{Checkup: wire.Checkup{OK: true}, servers: target.Servers}
	if target.JWKSURL != "" {
		c.checkJWKS(ctx, target.JWKSURL)
	}
	if target.CheckShop != nil {
		for _, f := range target.CheckShop(ctx) {
			c.report(
				check{name: f.Check, passed: f.Level == wire.Fine, detail: f.Detail, level: f.Level, advice: f.Advice},
			)
		}
	}
	mysqlUp := c.checkMySQL(ctx)
	redisUp := c.checkRedis(ctx)
	if !mysqlUp || !redisUp {
		return c.Checkup
	}
	installation, err := target.Servers.MySQL.Installation(ctx)
	if err != nil {
		c.fail("schema", err,
			`Start "doorbuster serve", "doorbuster api" or "doorbuster worker". Each of them creates the tables.`)
		return c.Checkup
	}
	if c.store, c.queue, err = target.Open(installation); err != nil {
		c.fail("stores", err, retryAdvice)
		return c.Checkup
	}
	for _, check := range []func(context.Context) error{c.checkWorkers, c.checkQueue, c.checkWebhook, c.checkMemory} {
		if err := check(ctx); err != nil {
			c.fail("stores", err, retryAdvice)
			break
		}
	}
	return c.Checkup
}

// The check type contains the result of one check, such as whether the MySQL version is supported.
type check struct {
	name   string
	passed bool
	detail string
	// The fields "level" and "advice" are reported only if the check did not pass.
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
		detail: fmt.Sprintf("the number of running workers is %d", workers),
		level:  wire.Failure,
		advice: `Start "doorbuster worker". Without a worker, new orders stay queued and unpaid orders do not expire.`,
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
		detail: "the task queue is " + state,
		level:  wire.Failure,
		advice: "Resume the queue on the admin listener's page /queues/. Until then, new orders stay queued.",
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
			detail: "no worker has tried to send a webhook yet",
			level:  wire.Warning,
			advice: "If your shop expects webhooks, set DOORBUSTER_WEBHOOK_URL for the workers. " +
				"This warning is normal if you have not created a sale yet.",
		})
		return nil
	}
	slowest, err := c.store.Ledger.SlowestWebhook(ctx)
	if err != nil {
		return err
	}
	result := check{
		name:   "webhook",
		passed: slowest.Lag < 30*time.Second && slowest.RefusedEvent == "",
		detail: fmt.Sprintf("the oldest undelivered event has waited %v", slowest.Lag.Round(time.Second)),
		level:  wire.Warning,
		advice: "Fix the endpoint that receives your webhooks. No event is lost, because the workers keep retrying.",
	}
	if slowest.Slug != "" {
		result.detail += " in the sale " + slowest.Slug
	}
	if slowest.LastError != "" {
		result.detail += "; the last error was: " + slowest.LastError
	}
	if slowest.RefusedEvent != "" {
		const skip = ` If the receiver can never accept the event %s, run "doorbuster sale skip-event %s".`
		result.advice += fmt.Sprintf(skip, slowest.RefusedEvent, slowest.Slug)
	}
	c.report(result)
	return nil
}

// checkClock compares a server's clock with the local clock. Call checkClock immediately after reading serverTime from
// the server.
func (c *checker) checkClock(server string, serverTime time.Time, level wire.Level) {
	skew := time.Since(serverTime).Abs()
	c.report(check{
		name:   server + " clock",
		passed: skew < time.Second,
		detail: fmt.Sprintf("the server's clock differs from this machine's clock by %v", skew.Round(time.Millisecond)),
		level:  level,
		advice: "Synchronise the clocks of all machines with NTP. Redis's clock decides when a sale starts, " +
			"and MySQL's clock decides when unpaid orders expire.",
	})
}
