package gate_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
	"doorbuster/test/rig"
)

// A repeater is a Redis client hook that runs every script twice. The second run simulates the client's retry after a
// lost reply. The hook checks that the second run changes nothing.
type repeater struct {
	t     *testing.T
	redis redis.UniversalClient // a second client, which does not have this hook
	names map[string]string
	seen  map[string]bool
}

func (*repeater) DialHook(next redis.DialHook) redis.DialHook { return next }

func (r *repeater) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if name := cmd.Name(); err == nil && (name == "evalsha" || name == "eval") {
			r.repeat(ctx, cmd)
		}
		return err
	}
}

func (r *repeater) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		if err == nil && cmds[0].Name() == "evalsha" {
			r.repeat(ctx, cmds[0])
		}
		return err
	}
}

func (r *repeater) repeat(ctx context.Context, cmd redis.Cmder) {
	hash := fmt.Sprint(cmd.Args()[1])
	if cmd.Name() == "eval" {
		hash = redis.NewScript(hash).Hash()
	}
	name := r.names[hash]
	r.seen[name] = true
	keys := cmd.Args()[3 : 3+cmd.Args()[2].(int)]
	before := r.dump(ctx, keys)
	rig.Check(r.t, r.redis.Do(ctx, cmd.Args()...).Err())
	rig.Equal(r.t, "the gate after a repeat of "+name, r.dump(ctx, keys), before)
}

func (r *repeater) dump(ctx context.Context, keys []any) (dump string) {
	for _, key := range keys {
		// The key's type is unknown, so read it as a set, a hash and a sorted set. Reads of the wrong type are empty.
		key := fmt.Sprint(key)
		members := slices.Sorted(slices.Values(r.redis.SMembers(ctx, key).Val()))
		dump += fmt.Sprintln(r.redis.HGetAll(ctx, key).Val(), r.redis.ZRangeWithScores(ctx, key, 0, -1).Val(), members)
	}
	return dump
}

func firstEntry(t *testing.T) (*sale.WorkingSet, sale.Entry) {
	set := sale.NewWorkingSet(sale.Sale{})
	set.Decide(time.Now(), []sale.Command{rig.Must(rig.NewSale(3, rig.WaitingList).Create())(t)})
	return set, sale.Entry{Position: sale.Position{Seq: 1, Token: "first"}, Changes: set.Changes}
}

func TestEveryScriptIsSafeToRunTwice(t *testing.T) {
	stores, ctx := rig.NewStores(t), t.Context()
	client := rig.Must(store.ConnectRedis(stores.RedisURL, stores.RedisMode))(t)
	defer client.Close()
	g := rig.Must(gate.New(client, rand.Text(), slog.Default()))(t)
	r := &repeater{t: t, redis: stores.Redis, names: g.ScriptNames(), seen: map[string]bool{}}
	client.AddHook(r)

	set, first := firstEntry(t)
	rig.Must(g.Apply(ctx, rig.Slug, first))(t)
	rig.Check(t, g.WithBuildLock(ctx, rig.Slug, time.Second, func() error {
		_, err := g.StartWarmUp(ctx, rig.Slug, first.Position, 0)
		return err
	}))
	rig.Check(t, g.Open(ctx, rig.Slug))
	demand := sale.Demand{Kind: sale.ForStockCut, Items: map[string]int64{"shoe": 1}}
	for _, id := range []string{"kept", "released"} {
		rig.Equal(t, "refusal", rig.Must(g.Escrow(ctx, rig.Slug, id, demand, 1))(t).Refusal, nil)
	}
	rig.Check(t, g.Release(ctx, rig.Slug, "released"))

	var orders []sale.Order
	for _, buyer := range []string{"ann", "bob", "cat"} { // the third buyer joins the waiting list
		request := sale.Request{ID: sale.NewOrderID(rig.Slug, buyer, "k"), Buyer: buyer, Lines: rig.OneShoe()}
		orders = append(orders, g.Reserve(ctx, []sale.Request{request}, 10)[0].Order)
	}
	rig.Equal(t, "pending", len(rig.Must(g.Pending(ctx, rig.Slug))(t)), 3)
	set.Decide(time.Now(), sale.Records(orders))
	second := sale.Entry{Position: sale.Position{Seq: 2, Token: "second"}, PreviousToken: "first", Changes: set.Changes}
	rig.Must(g.Apply(ctx, rig.Slug, second))(t)
	want := sale.Units{Stock: 3, Queued: 1, Confirmed: 2, Waiting: 1}
	rig.Equal(t, "units", rig.Must(g.ViewWithItems(ctx, rig.Slug))(t).Items["shoe"].Units, want)

	_, _, err := g.Orders(ctx, rig.Slug, []sale.OrderID{orders[2].ID})
	rig.Check(t, err)
	rig.Must(g.BuyerOrders(ctx, rig.Slug, "ann", 1))(t)
	rig.Must(g.BuyerKeys(ctx, rig.Slug, "ann", 1))(t)
	rig.Must(g.Inspect(ctx, rig.Slug, nil))(t)
	rig.Must(g.IdentityCounts(ctx, rig.Slug, []string{"phone=a"}))(t)
	rig.Check(t, g.MarkDirty(ctx, rig.Slug))
	rig.Must(g.Reset(ctx, rig.Slug, rig.Must(g.Status(ctx, rig.Slug))(t).Position))(t)
	rig.Check(t, g.Close(ctx, rig.Slug, second.Position))
	untested := rig.Missing(slices.Collect(maps.Values(r.names)), slices.Collect(maps.Keys(r.seen)))
	rig.Same(t, "scripts that were not run", untested, nil)
}

func TestAScriptBugIsNotReportedAsDamagedData(t *testing.T) {
	g := rig.Must(gate.New(rig.NewStores(t).Redis, rand.Text(), slog.Default()))(t)
	_, first := firstEntry(t)
	rig.Must(g.Apply(t.Context(), rig.Slug, first))(t)
	rig.Check(t, g.OpenNew(t.Context(), rig.Slug, first))

	err := g.RunWithoutArguments(t.Context(), "pending.lua", rig.Slug)
	if err == nil || gate.Damaged(err) {
		t.Errorf("got %v, want an error that does not count as damaged data", err)
	}
	rig.Equal(t, "phase", rig.Must(g.Status(t.Context(), rig.Slug))(t).Phase, gate.Ready)
}
