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
	const advice = "Check DOORBUSTER_REDIS_URL and DOORBUSTER_REDIS_MODE. Make sure that Redis is running."
	masters, err := c.servers.RedisMasters(ctx)
	if err != nil {
		c.fail("Redis", err, advice)
		return false
	}
	if err := c.servers.TryScript(ctx); err != nil {
		c.fail("Redis scripts", err, "Allow Lua scripts in the Redis user's ACL or in your hosting provider's "+
			"settings, or use another Redis server. "+
			"Without the scripts, every order request returns 503.")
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
		const advice = "For a real sale, use a Redis or Valkey server."
		c.report(check{name: "Redis", detail: embeddedDetail, level: wire.Warning, advice: advice})
		return
	}
	c.report(check{
		name:   "Redis",
		passed: atLeast(version, 6, 2),
		detail: "version " + version + ", " + s.Mode(),
		level:  wire.Failure,
		advice: "Upgrade to Redis 6.2 or later, or switch to Valkey.",
	})
	c.report(check{
		name:   "Redis eviction",
		passed: !s.MayEvict(),
		detail: "maxmemory-policy is " + s["maxmemory_policy"],
		level:  wire.Failure,
		advice: "Set maxmemory-policy to noeviction. Otherwise a full Redis may delete part of a sale's data.",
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
		advice: "Set appendonly to yes. Otherwise Doorbuster must rebuild each sale's data in Redis after every " +
			"Redis restart. Without appendonly, order requests also return 503 whenever MySQL is unreachable.",
	})
}

// bytesPerOrder is an estimate of the Redis memory for one order. The estimate includes a margin, because an order
// needs more memory if it has a long buyer ID or is not yet recorded in the ledger.
const bytesPerOrder = 500

// assumedWaitlistLength is a guess at the number of orders on one waiting list. It is used to estimate the Redis memory
// for a sale. The length cannot be calculated from the sale's stock, because any number of buyers can join the list.
const assumedWaitlistLength = 100_000

// checkMemory checks that Redis has enough free memory for all sales that are not closed. The check assumes the worst
// case: each unsold unit is bought in a separate order. For a Redis cluster, the check also assumes that all orders are
// stored on the node with the least free memory.
func (c *checker) checkMemory(ctx context.Context) error {
	units, waitlists, err := c.countDemand(ctx)
	if err != nil {
		return err
	}
	const megabyte = 1e6
	needed := (units + waitlists*assumedWaitlistLength) * bytesPerOrder
	demand := fmt.Sprintf("%d units on sale", units)
	if waitlists > 0 {
		demand += fmt.Sprintf(" and an assumed %d orders on waiting lists", waitlists*assumedWaitlistLength)
	}
	memory := check{
		name:   "Redis memory",
		passed: true,
		detail: fmt.Sprintf("%s may need %d MB", demand, (needed+megabyte-1)/megabyte),
		level:  wire.Warning,
		advice: "Raise maxmemory, or move Redis to a machine with more memory. " +
			"When Redis is full, new order requests return 503.",
	}
	if free := freeMemory(c.masters); len(free) > 0 {
		minFree := slices.Min(free)
		memory.passed = needed <= minFree
		memory.detail += fmt.Sprintf(", and Redis has %d MB free", minFree/megabyte)
		if waitlists > 0 {
			memory.detail += fmt.Sprintf(", which is enough for %d orders", minFree/bytesPerOrder)
		}
	}
	c.report(memory)
	return nil
}

// countDemand looks at all sales that are not closed. It counts the unsold units and the waiting lists in those sales.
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

// freeMemory returns the free memory of each Redis master, in bytes. A master's memory limit is its maxmemory setting.
// If maxmemory is not set, the limit is the machine's total memory. A master whose limit is unknown is skipped.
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
