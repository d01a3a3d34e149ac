// Package cache keeps the results of MySQL reads in Redis.
//
// Only one process at a time loads a value. That process takes a lock in Redis, and may store the value only while
// owning the lock. When the data in MySQL changes, the lock is deleted or gets a new owner. So a slow process never
// overwrites a newer value with an older value.
package cache

import (
	_ "embed"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"

	"doorbuster/internal/timing"
)

var (
	//go:embed lua/read.lua
	readSource string
	//go:embed lua/finish.lua
	finishSource string
)

const (
	// maxLoads limits how many values one process loads from MySQL at once. Each kind of cached value has its own
	// limit, so slow loads of one kind cannot delay all other kinds.
	maxLoads = 2
	// maxRefreshes limits the total number of background refreshes that run at once.
	maxRefreshes = 2
	loadTimeout  = timing.MySQLAfterGate
	lockLease    = loadTimeout + time.Second
)

// ErrLoadTimeout means that a value could not be loaded before the timeout.
var ErrLoadTimeout = errors.New("timed out while a value was being loaded into the cache")

// Cache contains the Redis client, the metrics and the limit on background refreshes. Within one process, these are
// shared by every type of cached value.
type Cache struct {
	redis        redis.UniversalClient
	installation string
	results      *prometheus.CounterVec // the number of cache reads, labelled by type of value and by result
	log          *slog.Logger
	read, finish *redis.Script

	refreshSlots chan struct{}
	refreshing   sync.WaitGroup
	familyWaits  []func()
}

// New returns a Cache for the installation with the given ID. The ID is part of every Redis key.
func New(client redis.UniversalClient, installation string, results *prometheus.CounterVec, log *slog.Logger) *Cache {
	return &Cache{
		redis:        client,
		installation: installation,
		results:      results,
		log:          log,
		read:         redis.NewScript(readSource),
		finish:       redis.NewScript(finishSource),
		refreshSlots: make(chan struct{}, maxRefreshes),
	}
}

// Wait blocks until all running loads have finished. Call it after the last read.
func (c *Cache) Wait() {
	for _, wait := range c.familyWaits {
		wait()
	}
	c.refreshing.Wait()
}

// jitter adds a random amount of up to 20% to a lifetime, so that keys that are written together do not expire
// together.
func jitter(lifetime time.Duration) time.Duration {
	return lifetime + rand.N(lifetime/5+1)
}
