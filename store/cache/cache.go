// Package cache keeps the results of MySQL reads in Redis.
//
// A value is loaded by one process at a time, under a lock with an owner's
// token, and is stored only if its loader still owns that lock. Whoever changes
// the thing takes the lock away, so a slow loader never puts an older value
// over a newer one.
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
	maxLoads     = 2 // at once for a family in a process, so that none can crowd out another
	maxRefreshes = 2 // in the background, over all families
	loadTimeout  = timing.MySQLAfterGate
	lockLease    = loadTimeout + time.Second
)

// ErrSlow says that a value could not be loaded in time.
var ErrSlow = errors.New("the value is still being loaded")

// Cache is what the key families of one process share.
type Cache struct {
	redis        redis.UniversalClient
	installation string
	results      *prometheus.CounterVec // by family and result
	log          *slog.Logger
	read, finish *redis.Script

	refreshSlots chan struct{}
	refreshing   sync.WaitGroup
	familyWaits  []func()
}

// New returns the cache of the installation with this id.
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

// Wait returns when no load is running. Call it after the last read.
func (c *Cache) Wait() {
	for _, wait := range c.familyWaits {
		wait()
	}
	c.refreshing.Wait()
}

// jitter adds up to a fifth to a lifetime, so that keys which are written
// together do not expire together.
func jitter(lifetime time.Duration) time.Duration {
	return lifetime + rand.N(lifetime/5+1)
}
