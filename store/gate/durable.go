package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/timing"
	"doorbuster/sale"
)

// ErrNotOnDisk means that Redis has not confirmed that it wrote the newly accepted orders to its append-only file.
var ErrNotOnDisk = errors.New("the reservations are not in Redis's append-only file; " +
	"in Redis, set appendonly to yes, and appendfsync to always or everysec")

// AwaitOnDisk waits until Redis has written the given orders to its append-only file. All the orders must belong to
// sales with the same [Gate.BatchKey].
//
// The Redis command WAITAOF waits only for writes that were sent on the same connection. So AwaitOnDisk writes a marker
// key, and waits for that write. When the marker is on disk, the earlier orders are on disk too. AwaitOnDisk also
// checks that the orders still exist, because Redis may have lost them in a restart.
func (g *Gate) AwaitOnDisk(ctx context.Context, orders []sale.Order) error {
	marker := g.saleKey(orders[0].ID.Sale(), "sync")
	node := g.redis
	if cluster, ok := g.redis.(*redis.ClusterClient); ok {
		master, err := cluster.MasterForKey(ctx, marker)
		if err != nil {
			return fmt.Errorf("finding the sale's node in the Redis cluster: %w", err)
		}
		node = master
	}
	pipe := node.Pipeline()
	present := make([]*redis.BoolCmd, len(orders))
	for i := range orders {
		present[i] = pipe.HExists(ctx, g.key(orders[i].ID.Sale(), "orders"), orders[i].ID.Key())
	}
	marked := pipe.Set(ctx, marker, "", time.Minute)
	synced := pipe.Do(ctx, "WAITAOF", 1, 0, timing.Fsync.Milliseconds())
	_, _ = pipe.Exec(ctx) // each command's error is checked below
	if err := marked.Err(); err != nil {
		return fmt.Errorf("writing a marker to Redis: %w", err)
	}
	for _, reply := range present {
		if !reply.Val() {
			return errors.Join(ErrNotOnDisk, reply.Err())
		}
	}

	copies, err := synced.Int64Slice()
	switch {
	case redis.HasErrorPrefix(err, "unknown command"):
		return checkAppendOnlyEnabled(ctx, node)
	case err != nil || copies[0] == 0:
		return errors.Join(ErrNotOnDisk, err)
	}
	return nil
}

// checkAppendOnlyEnabled returns an error unless the server has an append-only file. It is the fallback for servers
// older than Redis 7.2, which have no WAITAOF and so cannot confirm a write.
func checkAppendOnlyEnabled(ctx context.Context, node redis.UniversalClient) error {
	info := redis.NewInfoCmd(ctx, "info", "persistence")
	if err := node.Process(ctx, info); err != nil || info.Item("Persistence", "aof_enabled") != "1" {
		return errors.Join(ErrNotOnDisk, err)
	}
	return nil
}
