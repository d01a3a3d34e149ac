// Package chaos runs sales on real processes, and injects random faults. A seed determines the faults. The tests check
// the results with their own code, and do not rely on Doorbuster's audit.
package chaos_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

var (
	seed        = flag.Uint64("seed", 1, "the random seed for the faults and the buyers; 0 picks a random seed")
	faults      = flag.Int("faults", 36, "how many faults to inject")
	minDuration = flag.Duration("for", 0, "keep injecting faults for at least this long")
)

// A stack contains all servers, processes and network links into which the test can inject faults.
type stack struct {
	t                    *testing.T
	stores               *rig.Stores
	redis                *servers.Redis
	mysql                *servers.MySQL
	redisLink, mysqlLink *servers.Link
	doors, workers       []rig.Process
	receiver             *rig.Receiver
	clients              *clientLog

	healthyRedis []span // the periods in which Redis had no fault
}

func newStack(t *testing.T) *stack {
	s := &stack{
		t:        t,
		redis:    rig.PrivateRedis(t),
		receiver: rig.NewReceiver(t),
		clients:  newClientLog(),
	}
	s.mysql = rig.Must(servers.StartMySQL(t.Context(), t.TempDir(), servers.FastMySQLArgs()...))(t)
	t.Cleanup(s.mysql.Close)
	s.stores = rig.StoresOn(t, s.mysql.DSN(), s.redis.URL(), store.Single)
	s.stores.LimitedUser()

	var viaRedis, viaMySQL string
	s.redisLink, viaRedis = s.stores.RedisLink()
	s.mysqlLink, viaMySQL = s.stores.MySQLLink()
	env := append(s.receiver.Env(), viaRedis, viaMySQL)
	for range 2 {
		s.doors = append(s.doors, s.stores.Run("api", env...))
	}
	for range 3 {
		s.workers = append(s.workers, s.stores.Run("worker", env...))
	}
	// The first call to PauseQueue reads the task queue's name from MySQL, and caches the name. The test calls
	// PauseQueue again later, when MySQL may be unreachable. So pause and resume the queue once now, to fill the cache.
	s.doors[0].PauseQueue()()
	return s
}

func TestTheGuaranteesSurviveRandomFaults(t *testing.T) {
	rig.NeedServers(t)
	for *seed == 0 {
		*seed = rand.Uint64N(1e9)
	}
	fmt.Printf("chaos: seed %d\n", *seed)
	s := newStack(t)
	b := s.newBrand()
	c := newCrowd(s)

	ctx, stop := context.WithCancel(t.Context())
	var shopping sync.WaitGroup
	defer c.operating.Wait()
	defer shopping.Wait()
	defer stop()
	c.start(ctx, &shopping)
	b.start(ctx, s, &shopping)
	injected := s.injectFaults()
	s.whileRedisIsHealthy(s.raceTheBacklog)
	stop()
	shopping.Wait()
	c.operating.Wait()
	if t.Failed() {
		return
	}
	outcome := s.verify(c)
	fmt.Printf("chaos: %s\nchaos: %s\nchaos: %s\n", injected, outcome, b.verify())
}
