package gate

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/internal/timing"
)

// Every gate is checked each second until its sale is closed. So these checks use plain Redis commands, which cost much
// less than a script. The checks still notice damage, because any script that finds damage sets the gate's "dirty"
// flag, and the checks read that flag.

// Health is the result of checking one gate with [Gate.Check].
type Health struct {
	Ready bool
	Seq   int64
	Token string
	// HasExpiredEscrow is true if an escrow still exists after its expiry time. That happens when the process that took
	// the escrow has died or frozen.
	HasExpiredEscrow bool
}

// Check returns the health of each sale's gate. A gate that cannot be read is reported as not ready.
func (g *Gate) Check(ctx context.Context, slugs []string) []Health {
	replies := make([]*redis.SliceCmd, len(slugs))
	g.pipelineByNode(ctx, len(slugs), func(i int) string { return slugs[i] }, func(pipe redis.Pipeliner, i int) {
		replies[i] = pipe.HMGet(ctx, g.key(slugs[i], "meta"), "format", "state", "dirty", "seq", "token", "escrows")
	})
	now := g.Now().UnixMilli()
	health := make([]Health, len(slugs))
	for i, reply := range replies {
		var fields [6]string
		for n, value := range reply.Val() {
			fields[n], _ = value.(string)
		}
		format, state, dirty, seq, token, escrows := fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]
		firstExpiry, _, _ := strings.Cut(escrows, "\t")
		health[i] = Health{
			Ready:            parseNumber(format) == codec.Version && Phase(state) == Ready && dirty == "",
			Seq:              parseNumber(seq),
			Token:            token,
			HasExpiredEscrow: escrows != "" && parseNumber(firstExpiry) <= now,
		}
	}
	return health
}

// CheckQuickly is [Gate.Check] with a short timeout. A gate that does not answer in time is reported as not ready.
func (g *Gate) CheckQuickly(ctx context.Context, slugs []string) []Health {
	ctx, cancel := context.WithTimeout(ctx, timing.GateCheck)
	defer cancel()
	return g.Check(ctx, slugs)
}

// SalesWithOldReservations looks for orders that a gate has accepted, but that are not recorded in the ledger yet. It
// returns the sales that have such an order of at least the given age. It skips a gate that cannot be read.
func (g *Gate) SalesWithOldReservations(ctx context.Context, slugs []string, age time.Duration) (overdue []string) {
	latest := strconv.FormatInt(g.Now().Add(-age).UnixMilli(), 10)
	replies := make([]*redis.IntCmd, len(slugs))
	g.pipelineByNode(ctx, len(slugs), func(i int) string { return slugs[i] }, func(pipe redis.Pipeliner, i int) {
		replies[i] = pipe.ZCount(ctx, g.key(slugs[i], "pending"), "-inf", latest)
	})
	for i, reply := range replies {
		if reply.Val() > 0 {
			overdue = append(overdue, slugs[i])
		}
	}
	return overdue
}
