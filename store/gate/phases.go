package gate

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/sale"
)

// Standing returns where a sale's gate stands.
func (g *Gate) Standing(ctx context.Context, slug string) (Standing, error) {
	return readStanding(g.run(ctx, "standing.lua", slug, nil).Result())
}

// Standings returns where each of the sales' gates stands, in one round trip. A gate that cannot be read has
// no phase.
func (g *Gate) Standings(ctx context.Context, sales []sale.Sale) []Standing {
	standings := make([]Standing, len(sales))
	var asking sync.WaitGroup
	// A pipeline that runs out of time fails as a whole, so each node of a cluster gets its own.
	for _, indexes := range g.byNode(ctx, sales) {
		asking.Go(func() {
			calls := make([]call, len(indexes))
			for n, i := range indexes {
				calls[n].slug = sales[i].Slug
			}
			g.runAll(ctx, "standing.lua", calls)
			for n, i := range indexes {
				standings[i], _ = readStanding(calls[n].reply.Result())
			}
		})
	}
	asking.Wait()
	return standings
}

// byNode groups the sales' indexes by the node that has their gates. Outside a cluster there is one group.
func (g *Gate) byNode(ctx context.Context, sales []sale.Sale) map[*redis.Client][]int {
	groups := map[*redis.Client][]int{}
	cluster, isCluster := g.redis.(*redis.ClusterClient)
	for i, s := range sales {
		var node *redis.Client
		if isCluster {
			node, _ = cluster.MasterForKey(ctx, g.key(s.Slug, "meta")) // the script's run meets the same error
		}
		groups[node] = append(groups[node], i)
	}
	return groups
}

// Settle marks a gate that is being built as whole, and reports whether it did. It does not if the gate has
// left the position. The gate is Settling for that long, and then Settled.
func (g *Gate) Settle(ctx context.Context, slug string, at sale.Position, wait time.Duration) (bool, error) {
	return g.run(ctx, "settle.lua", slug, arguments{at.Seq, at.Token, wait.Milliseconds()}).Bool()
}

// Open makes a gate ready, if it is Settled.
func (g *Gate) Open(ctx context.Context, slug string) error {
	return g.run(ctx, "open.lua", slug, nil).Err()
}

// OpenNew makes the gate of a new sale ready, if it is still at its first entry.
func (g *Gate) OpenNew(ctx context.Context, slug string, first sale.Entry) error {
	return g.run(ctx, "open.lua", slug, arguments{first.Token}).Err()
}

// Shut keeps a ready gate from taking orders until reopen is called, or for that long at most. If the gate is
// not ready, reopen is nil.
func (g *Gate) Shut(ctx context.Context, slug string, most time.Duration) (reopen func() error, err error) {
	until, err := g.run(ctx, "shut.lua", slug, arguments{most.Milliseconds()}).Text()
	if err != nil || until == "" {
		return nil, err
	}
	return func() error { return g.run(context.WithoutCancel(ctx), "reopen.lua", slug, arguments{until}).Err() }, nil
}

// Condemn marks a gate as dirty, so that it takes no more orders and is rebuilt.
func (g *Gate) Condemn(ctx context.Context, slug string) error {
	return g.run(ctx, "condemn.lua", slug, nil).Err()
}

// Reset removes a gate, and reports whether it did. It does not if the gate has left the position.
func (g *Gate) Reset(ctx context.Context, slug string, at sale.Position) (bool, error) {
	return g.run(ctx, "reset.lua", slug, arguments{at.Seq, at.Token}).Bool()
}

// Close replaces the gate of a closed sale with a tombstone.
func (g *Gate) Close(ctx context.Context, slug string, head sale.Position) error {
	if err := g.run(ctx, "close.lua", slug, arguments{head.Seq, head.Token}).Err(); err != nil {
		return err
	}
	return g.Unregister(ctx, slug)
}
