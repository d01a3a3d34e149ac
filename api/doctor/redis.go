package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"doorbuster/internal/wire"
	"doorbuster/store"
)

func (c *checker) checkRedis(ctx context.Context) (up bool) {
	const advice = "Check DOORBUSTER_REDIS_URL and DOORBUSTER_REDIS_MODE, and that the server is up."
	masters, err := c.servers.RedisMasters(ctx)
	if err != nil {
		c.fail("Redis", err, advice)
		return false
	}
	if err := c.servers.TryScript(ctx); err != nil {
		c.fail("Redis scripts", err, "Allow those commands, or use another Redis. Until then every order gets 503.")
		return false
	}
	now, err := c.servers.Redis.Time(ctx).Result()
	if err != nil {
		c.fail("Redis", err, advice)
		return false
	}
	c.masters = masters
	for _, master := range masters {
		c.checkMaster(master)
	}
	c.checkClock("Redis", now, wire.Failure)
	return true
}

func (c *checker) checkMaster(s store.RedisServer) {
	version := cmp.Or(s["valkey_version"], s["redis_version"])
	if version == "" {
		const advice = "Hold a real sale on Redis or Valkey."
		c.report(check{name: "Redis", detail: embeddedDetail, level: wire.Warning, advice: advice})
		return
	}
	c.report(check{
		name:   "Redis",
		passed: atLeast(version, 6, 2),
		detail: "version " + version + ", " + s.Mode(),
		level:  wire.Failure,
		advice: "Upgrade to Redis 6.2 or later, or Valkey.",
	})
	c.report(check{
		name:   "Redis eviction",
		passed: !s.MayEvict(),
		detail: "maxmemory-policy is " + s["maxmemory_policy"],
		level:  wire.Failure,
		advice: "Set it to noeviction, or Redis may drop half of a sale's keys.",
	})
	appendOnly := "no"
	if s["aof_enabled"] == "1" {
		appendOnly = "yes"
	}
	c.report(check{
		name:   "Redis persistence",
		passed: appendOnly == "yes",
		detail: "appendonly is " + appendOnly,
		level:  wire.Warning,
		advice: "Set it to yes. Without it, each restart of Redis costs a rebuild, " +
			"and orders get 503 while MySQL is away.",
	})
}

// bytesPerOrder has room for long buyer ids, and for a backlog.
const bytesPerOrder = 500

// assumedWaitlistLength is how many more are supposed to join each line, since no stock bounds them.
const assumedWaitlistLength = 100_000

// checkMemory supposes that each unit left on sale becomes an order of its own, and that in a cluster they
// all fall on the fullest node.
func (c *checker) checkMemory(ctx context.Context) error {
	units, waitlists, err := c.countDemand(ctx)
	if err != nil {
		return err
	}
	const megabyte = 1e6
	needed := (units + waitlists*assumedWaitlistLength) * bytesPerOrder
	demand := fmt.Sprintf("%d units on sale", units)
	if waitlists > 0 {
		demand += fmt.Sprintf(" and %d more who join lines", waitlists*assumedWaitlistLength)
	}
	memory := check{
		name:   "Redis memory",
		passed: true,
		detail: fmt.Sprintf("%s may need %d MB", demand, (needed+megabyte-1)/megabyte),
		level:  wire.Warning,
		advice: "Raise maxmemory, or give Redis a larger machine. When it is full, new orders get 503.",
	}
	if free := freeMemory(c.masters); len(free) > 0 {
		minFree := slices.Min(free)
		memory.passed = needed <= minFree
		memory.detail += fmt.Sprintf(", and %d MB are free", minFree/megabyte)
		if waitlists > 0 {
			memory.detail += fmt.Sprintf(", enough for %d orders", minFree/bytesPerOrder)
		}
	}
	c.report(memory)
	return nil
}

// countDemand returns the units that are left, and how many sales have a line.
func (c *checker) countDemand(ctx context.Context) (units, waitlists int64, err error) {
	live, err := c.store.Ledger.LiveSales(ctx)
	if err != nil {
		return 0, 0, err
	}
	for _, s := range live {
		catalogue, err := c.store.Ledger.Catalogue(ctx, s.Slug)
		if err != nil {
			return 0, 0, err
		}
		units += catalogue.MaxAvailable()
		if s.WaitingList {
			waitlists++
		}
	}
	return units, waitlists, nil
}

// freeMemory returns the free bytes of each master that says how many it has.
func freeMemory(masters []store.RedisServer) (free []int64) {
	for _, s := range masters {
		number := func(name string) int64 {
			n, _ := strconv.ParseInt(s[name], 10, 64)
			return n
		}
		if limit := cmp.Or(number("maxmemory"), number("total_system_memory")); limit > 0 {
			free = append(free, max(0, limit-number("used_memory")))
		}
	}
	return free
}
