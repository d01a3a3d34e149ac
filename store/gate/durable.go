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

// ErrNotOnDisk says that Redis has not written the reservations to its append-only file.
var ErrNotOnDisk = errors.New("the append-only file of Redis does not have the reservations; " +
	"it needs appendonly yes, and appendfsync always or everysec")

// AwaitOnDisk returns nil once the append-only file has these reservations, which must be of one lane.
//
// WAITAOF waits only for the writes of its own connection. So the same pipeline first writes a marker, which follows
// the reservations in the file. It also checks that this server still has the reservations, since Redis may have
// been restarted after they were made.
func (g *Gate) AwaitOnDisk(ctx context.Context, orders []sale.Order) error {
	marker := g.saleKey(orders[0].ID.Sale(), "sync")
	node := g.redis
	if cluster, ok := g.redis.(*redis.ClusterClient); ok {
		master, err := cluster.MasterForKey(ctx, marker)
		if err != nil {
			return fmt.Errorf("finding the node of a sale: %w", err)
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
	_, _ = pipe.Exec(ctx) // each reply has its own error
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

// checkAppendOnlyEnabled is the most that can be checked on a server from before Redis 7.2, which has no WAITAOF.
func checkAppendOnlyEnabled(ctx context.Context, node redis.UniversalClient) error {
	info := redis.NewInfoCmd(ctx, "info", "persistence")
	if err := node.Process(ctx, info); err != nil || info.Item("Persistence", "aof_enabled") != "1" {
		return errors.Join(ErrNotOnDisk, err)
	}
	return nil
}
