// Package topology tests the ways in which Redis is deployed.
package topology_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// holdSale takes a sale through everything that touches Redis.
func holdSale(t *testing.T, shop *rig.Shop) {
	t.Helper()
	shop.Open(10, rig.Window(600), rig.Limit(1))
	replies := rig.AtOnce(30, func(i int) rig.Reply { return shop.Order(fmt.Sprint("buyer-", i)) })
	answers := rig.Tally(replies)
	rig.Equal(t, "accepted", answers["202"], 10)
	rig.Equal(t, "sold out", answers["sold_out"], 20)
	var last sale.OrderID
	for _, reply := range replies {
		if reply.Status == http.StatusAccepted {
			last = shop.Await(reply.Order().ID, sale.Unpaid).ID
			shop.Pay(last, "a").Is("200")
		}
	}
	shop.Anyone.Get("/v1/sales/kicks").Is("200").Has(`{"items": [{"availability": "sold_out"}]}`)
	rig.Equal(t, "the queues' UI lists the orders", listsOrderQueue(t, shop), true)
	rig.Equal(t, "audit", shop.Audit(), "")
	shop.End()
	rig.Eventually(t, "it is closed", func() bool { return shop.Sale().State == sale.Closed })
	shop.Act(last, "cancel", `{"even_if_confirmed": true}`).Is("200")
	shop.Poll(last).Is("200").Has(`{"status": "cancelled"}`)
}

// listsOrderQueue reports whether asynq's web UI shows a queue of orders.
func listsOrderQueue(t *testing.T, shop *rig.Shop) bool {
	t.Helper()
	type queue struct {
		Name string `json:"queue"`
	}
	var list struct {
		Queues []queue `json:"queues"`
	}
	reply := shop.Admin.Get("/queues/api/queues").Is("200")
	rig.Check(t, json.Unmarshal([]byte(reply.Body), &list))
	return slices.ContainsFunc(list.Queues, func(q queue) bool { return strings.HasPrefix(q.Name, "orders-") })
}

// writeFile writes a temporary file, and returns its path.
func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// sentinelConfig takes the Sentinel's port and its master's.
const sentinelConfig = `bind 127.0.0.1
port %s
sentinel monitor shop 127.0.0.1 %s 1
sentinel down-after-milliseconds shop 1000
sentinel failover-timeout shop 5000
`

func TestSentinelFailsOverAndNoAcceptedOrderIsLost(t *testing.T) {
	t.Parallel()
	master := rig.PrivateRedis(t, "--repl-diskless-sync-delay", "0")
	rig.PrivateRedis(t, "--replicaof", "127.0.0.1", servers.Port(master.Address))
	rig.Eventually(t, "the replica is in step", func() bool {
		return strings.Contains(master.Client.Info(t.Context(), "replication").Val(), "state=online")
	})
	address := servers.FreeAddress()
	config := fmt.Sprintf(sentinelConfig, servers.Port(address), servers.Port(master.Address))
	configFile := writeFile(t, "sentinel.conf", config)
	program := rig.Must(servers.RedisProgram())(t)
	sentinel := rig.Must(servers.Start(t.TempDir(), nil, program, configFile, "--sentinel"))(t)
	t.Cleanup(sentinel.Kill)
	rig.Eventually(t, "the Sentinel knows the replica", func() bool {
		return strings.Contains(sentinel.Output(), "+slave")
	})

	stores := rig.StoresWith(t, "redis://"+address+"?master_name=shop", store.Sentinel)
	p := stores.Run("api")
	p.Open(100)
	rig.Check(t, master.Client.Wait(t.Context(), 1, time.Second).Err())
	// The replica is cut off and may not come back, so it misses the orders.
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
	p.Resumed()
	p.Buy("ann")
	rig.Equal(t, "available", p.Available(), 49)
	rig.Equal(t, "audit", p.Audit(), "")
}

// startCluster starts three masters that share the slots, and waits until they agree.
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
	for _, node := range nodes {
		rig.Eventually(t, "the cluster is up", func() bool {
			return strings.Contains(node.Client.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		})
	}
	return nodes
}

func TestAClusterOfThreeMastersSharesTheSales(t *testing.T) {
	t.Parallel()
	nodes := startCluster(t)
	stores := rig.StoresWith(t, nodes[0].URL(), store.Cluster)
	p := stores.Run("serve")
	holdSale(t, p.Shop)
	for i := range 40 {
		p.Open(1, func(s *wire.NewSale) { s.Slug = fmt.Sprint("sale-", i) })
	}
	for _, node := range nodes {
		rig.Equal(t, "a node has gates", len(node.Client.Keys(t.Context(), "*:items").Val()) > 0, true)
	}

	wrongMode := stores.Launch("worker", "DOORBUSTER_REDIS_MODE=single")
	wrongMode.AwaitOutput("DOORBUSTER_REDIS_MODE")
}

// writeCertificate writes httptest's certificate for 127.0.0.1 and its key, and
// returns their paths.
func writeCertificate(t *testing.T) (certificate, key string) {
	t.Helper()
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	pair := lender.TLS.Certificates[0]
	keyDER := rig.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))(t)
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	return writeFile(t, "cert.pem", string(certificatePEM)), writeFile(t, "key.pem", string(keyPEM))
}

func TestRedisWithAUserAPasswordAndTLS(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	certificate, key := writeCertificate(t)
	secure := servers.FreeAddress()
	server := rig.PrivateRedis(t,
		"--tls-port", servers.Port(secure),
		"--tls-cert-file", certificate,
		"--tls-key-file", key,
		"--tls-auth-clients", "no",
	)
	// The rights that docs/settings.md gives.
	rights := strings.Fields("on >hunter2 ~doorbuster:* ~asynq:* &asynq:* +@all -@dangerous +info")
	rig.Check(t, server.Client.ACLSetUser(t.Context(), "shop", rights...).Err())
	if err := server.Client.ACLSetUser(t.Context(), "default", "off").Err(); !redis.IsAuthError(err) {
		rig.Check(t, err)
	}

	stores := rig.StoresWith(t, "rediss://shop:hunter2@"+secure, store.Single)
	trust := "SSL_CERT_FILE=" + certificate
	p := stores.Run("serve", trust, "DOORBUSTER_LOG_LEVEL=debug")
	holdSale(t, p.Shop)

	untrusting := stores.Launch("worker")
	wrongPassword := stores.Launch("worker", trust, "DOORBUSTER_REDIS_URL=rediss://shop:hunter3@"+secure)
	untrusting.AwaitOutput("doorbuster: DOORBUSTER_REDIS_URL")
	wrongPassword.AwaitOutput("doorbuster: DOORBUSTER_REDIS_URL")

	shown := p.Output() + untrusting.Output() + wrongPassword.Output()
	shown += p.Admin.Get("/queues/").Body
	shown += p.Admin.Get("/queues/api/redis_info").Body
	for _, secret := range []string{"hunter", servers.AdminKey, servers.APIKey, servers.JWTSecret, "NOPERM"} {
		rig.Equal(t, secret+" shows", strings.Contains(shown, secret), false)
	}
}

func TestWhileTheQueuesNodeIsFrozenTheOtherNodesSalesGoOn(t *testing.T) {
	t.Parallel()
	nodes := startCluster(t)
	stores := rig.StoresWith(t, nodes[0].URL(), store.Cluster)
	p := stores.Run("serve")
	for i := range 20 {
		p.Open(5, rig.Named(fmt.Sprint("sale-", i)))
	}
	p.Await(p.OrderFrom("sale-0", "ann").Order().ID, sale.Confirmed)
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

	queueNode.Signal(syscall.SIGSTOP)
	defer queueNode.Signal(syscall.SIGCONT)
	rig.Usually(t, 3*time.Second, "an order is recorded", func() {
		p.Await(p.OrderFrom(elsewhere, "bob").Is("202").Order().ID, sale.Confirmed)
	})
}
