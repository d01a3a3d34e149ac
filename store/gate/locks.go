package gate

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"doorbuster/internal/periodic"

	"github.com/redis/go-redis/v9"
)

// The locks in this file only prevent duplicate work. If a process freezes and its lock expires, two processes may do
// the same work, but the data stays correct. A gate accepts a journal entry only if it directly follows the last
// applied entry, so no entry is applied twice. The ledger checks a draw's stored state before each step of the draw, so
// no step is done twice.

// WithBuildLock calls the function "work", unless another process is building the gate.
func (g *Gate) WithBuildLock(ctx context.Context, slug string, lease time.Duration, work func() error) error {
	return g.withLock(ctx, slug, g.key(slug, "builder"), lease, work)
}

// WithDrawLock takes a lock and calls the function "work", unless another process is making the sale's draw. While the
// function runs, WithDrawLock renews the lock so that the lock does not expire.
func (g *Gate) WithDrawLock(ctx context.Context, slug string, work func() error) error {
	const lease = 3 * time.Second
	key := g.key(slug, "drawer")
	return g.withLock(ctx, slug, key, lease, func() error {
		working, stop := context.WithCancel(ctx)
		var renewing sync.WaitGroup
		defer renewing.Wait()
		defer stop()
		renew := func(ctx context.Context) error { return g.redis.PExpire(ctx, key, lease).Err() }
		renewal := periodic.Job{Interval: lease / 3, Run: renew, Warning: "cannot renew the lock for a draw"}
		renewing.Go(func() { renewal.Repeat(working, g.log) })
		return work()
	})
}

func (g *Gate) withLock(ctx context.Context, slug, key string, lease time.Duration, work func() error) error {
	owner := rand.Text()
	locked, err := g.redis.SetNX(ctx, key, owner, lease).Result()
	if redis.IsOOMError(err) {
		// Redis is out of memory and cannot store the lock. Do the work without the lock, because waiting for free
		// memory could take forever. The work may be the rebuild of a gate, and Redis can free memory only after that
		// rebuild has finished.
		return work()
	}
	if err != nil {
		return fmt.Errorf("taking a lock for sale %s: %w", slug, err)
	}
	if !locked {
		return nil
	}
	defer g.scripts["unlock.lua"].Run(ctx, g.redis, append(g.keys(slug), key), owner)
	return work()
}
