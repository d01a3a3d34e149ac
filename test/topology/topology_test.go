// Package topology tests Doorbuster with different kinds of Redis and MySQL deployments.
package topology_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// writeFile writes a temporary file, and returns its path.
func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// sentinelConfig is a format string. Its arguments are the Sentinel's port and the master's port.
const sentinelConfig = `bind 127.0.0.1
port %s
sentinel monitor shop 127.0.0.1 %s 1
sentinel down-after-milliseconds shop 1000
sentinel failover-timeout shop 5000
`

func startSentinel(t *testing.T, config string) *servers.Process {
	t.Helper()
	configFile := writeFile(t, "sentinel.conf", config)
	program := rig.Must(servers.RedisProgram())(t)
	sentinel := rig.Must(servers.Start(t.TempDir(), nil, program, configFile, "--sentinel"))(t)
	t.Cleanup(sentinel.Kill)
	return sentinel
}

// wantRefusal checks that a process exits with a one-line error. The error must contain the given environment
// variable's name and each of the parts.
func wantRefusal(t *testing.T, p rig.Process, variable string, parts ...string) {
	t.Helper()
	err := p.Wait(time.Minute)
	// Ignore any output before the error. On a busy machine, the process may first log a warning about a connection
	// timeout.
	_, refusal, found := strings.Cut(p.Output(), "doorbuster: "+variable)
	oneLine := strings.Count(refusal, "\n") == 1
	if err == nil || !found || !oneLine {
		t.Errorf("the process ended with %v:\n%s", err, p.Output())
	}
	rig.Contains(t, refusal, parts...)
}

func TestSentinelFailsOverAndNoAcceptedOrderIsLost(t *testing.T) {
	t.Parallel()
	master := rig.PrivateRedis(t, "--repl-diskless-sync-delay", "0")
	rig.PrivateRedis(t, "--replicaof", "127.0.0.1", servers.Port(master.Address))
	rig.Eventually(t, "the replica is in sync", func() bool {
		return strings.Contains(master.Client.Info(t.Context(), "replication").Val(), "state=online")
	})
	address := servers.FreeAddress()
	config := fmt.Sprintf(sentinelConfig, servers.Port(address), servers.Port(master.Address))
	sentinel := startSentinel(t, config)
	rig.Eventually(t, "the Sentinel knows the replica", func() bool {
		return strings.Contains(sentinel.Output(), "+slave")
	})

	stores := rig.StoresWith(t, "redis://"+address+"?master_name=shop", store.Sentinel)
	p := stores.Run("api")
	p.Open(100)
	rig.Check(t, master.Client.Wait(t.Context(), 1, time.Second).Err())
	// Disconnect the replica and prevent it from reconnecting, so that it misses the following orders.
	rig.Check(t, master.Client.ACLSetUser(t.Context(), "default", "-psync", "-sync").Err())
	rig.Check(t, master.Client.ClientKillByFilter(t.Context(), "TYPE", "replica").Err())
	var accepted []sale.OrderID
	for i := range 50 {
		accepted = append(accepted, p.Order(fmt.Sprint("buyer-", i)).Is("202").Order().ID)
	}
	master.Kill()
	stores.Run("worker")
	for _, id := range accepted {
		p.Await(id, sale.Confirmed)
	}
	rig.Contains(t, sentinel.Output(), "+promoted-slave")
	p.AwaitGateOpen()
	p.Buy("ann")
	rig.Equal(t, "available", p.Available(), 49)
	rig.Equal(t, "audit", p.Audit(), "")
}

// startCluster starts a Redis Cluster of three masters, and waits until each master reports that the cluster is up.
func startCluster(t *testing.T) []*servers.Redis {
	t.Helper()
	shares := []struct{ first, last int }{
		{first: 0, last: 5460},
		{first: 5461, last: 10922},
		{first: 10923, last: 16383},
	}
	var nodes []*servers.Redis
	for _, slots := range shares {
		bus := servers.Port(servers.FreeAddress())
		node := rig.PrivateRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus)
		rig.Check(t, node.Client.ClusterAddSlotsRange(t.Context(), slots.first, slots.last).Err())
		if len(nodes) > 0 {
			port := servers.Port(node.Address)
			rig.Check(t, nodes[0].Client.Do(t.Context(), "cluster", "meet", "127.0.0.1", port, bus).Err())
		}
		nodes = append(nodes, node)
	}
	awaitCluster(t, nodes...)
	return nodes
}

func awaitCluster(t *testing.T, nodes ...*servers.Redis) {
	t.Helper()
	for _, node := range nodes {
		rig.Eventually(t, "the cluster is up", func() bool {
			return strings.Contains(node.Client.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		})
	}
}

func TestAClusterOfThreeMastersSharesTheSales(t *testing.T) {
	t.Parallel()
	nodes := startCluster(t)
	stores := rig.StoresWith(t, nodes[0].URL(), store.Cluster)
	p := stores.Run("serve")
	p.RunWholeSale()
	for i := range 40 {
		p.Open(1, func(s *wire.NewSale) { s.Slug = fmt.Sprint("sale-", i) })
	}
	for _, node := range nodes {
		rig.Equal(t, "a node has gates", len(node.Client.Keys(t.Context(), "*:items").Val()) > 0, true)
	}

	wrongMode := stores.Launch("worker", "DOORBUSTER_REDIS_MODE=single")
	wrongMode.AwaitOutput("DOORBUSTER_REDIS_MODE")
}

func TestSalesOnOtherNodesContinueWhileTheQueueNodeIsFrozen(t *testing.T) {
	t.Parallel()
	nodes := startCluster(t)
	stores := rig.StoresWith(t, nodes[0].URL(), store.Cluster)
	p := stores.Run("serve")
	for i := range 20 {
		p.Open(10, rig.Named(fmt.Sprint("sale-", i)), rig.Window(600))
		p.Await(p.OrderFrom(fmt.Sprint("sale-", i), "ann").Order().ID, sale.Unpaid)
	}
	keys := func(node *servers.Redis, pattern string) []string {
		return node.Client.Keys(t.Context(), pattern).Val()
	}
	var queueNode *servers.Redis
	var elsewhere string
	rig.Eventually(t, "a node has the queue's keys", func() bool {
		for _, node := range nodes {
			if len(keys(node, "asynq:{orders-*")) > 0 {
				queueNode = node
			}
		}
		return queueNode != nil
	})
	for i := range 20 {
		if slug := fmt.Sprint("sale-", i); len(keys(queueNode, "*:"+slug+"}:*")) == 0 {
			elsewhere = slug
		}
	}

	p.Admin.Do("PATCH /v1/sales/"+elsewhere, `{"payment_window_seconds": 2}`).Is("200")

	queueNode.Signal(syscall.SIGSTOP)
	defer queueNode.Signal(syscall.SIGCONT)
	rig.MedianWithin(t, 3*time.Second, "an order is recorded", func() {
		p.Await(p.OrderFrom(elsewhere, "bob").Is("202").Order().ID, sale.Unpaid)
	})
	p.Await(p.OrderFrom(elsewhere, "cat").Is("202").Order().ID, sale.Expired)
}
