package doctor

import (
	"context"
	"sync"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/store"
	"doorbuster/tasks"
)

// healthTimeout is how long a health check waits for MySQL and Redis.
const healthTimeout = 2 * time.Second

// Health checks quickly whether MySQL and Redis respond, and counts the workers.
func Health(ctx context.Context, servers *store.Servers, queue *tasks.Queue) (health wire.Health) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	var checks sync.WaitGroup
	checks.Go(func() { health.MySQL = servers.MySQL.Ping(ctx) == nil })
	_, err := servers.RedisMasters(ctx)
	if health.Redis = err == nil; health.Redis {
		if workers, err := queue.Workers(); err == nil {
			health.Workers = new(int64(workers))
		}
	}
	checks.Wait()
	return health
}
