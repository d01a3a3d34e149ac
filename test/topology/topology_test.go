// Package topology tests the ways in which Redis is deployed.
package topology_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// holdSale takes a sale through everything that touches Redis.
func holdSale(t *testing.T, shop *rig.Shop) {
	t.Helper()
	shop.Open(10, rig.Window(600), rig.Limit(1))
	replies := rig.AtOnce(30, func(i int) rig.Reply { return shop.Order(fmt.Sprint("buyer-", i)) })
	rig.Equal(t, "answers", fmt.Sprint(rig.Tally(replies)), "map[202:10 sold_out:20]")
	var last sale.OrderID
	for _, reply := range replies {
		if reply.Status == 202 {
			last = shop.Await(reply.Order().ID, sale.Unpaid).ID
			shop.Pay(last, "a").Is("200")
		}
	}
	shop.Anyone.Get("/v1/sales/kicks").Is("200", `"sold_out"`)
	shop.Admin.Get("/queues/api/queues").Is("200", "orders-")
	rig.Equal(t, "audit", shop.Audit(), "")
	shop.End()
	rig.Eventually(t, "it is closed", func() bool { return shop.Sale().State == sale.Closed })
	shop.Act(last, "cancel", `{"even_if_confirmed": true}`).Is("200")
	shop.Poll(last).Is("200", `"cancelled"`)
}

func write(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestSentinelFailsOverAndNoAcceptedOrderIsLost(t *testing.T) {
	t.Parallel()
	master := rig.PrivateRedis(t, "--repl-diskless-sync-delay", "0")
	rig.PrivateRedis(t, "--replicaof", "127.0.0.1", servers.Port(master.Address))
	rig.Eventually(t, "the replica is in step", func() bool {
		return strings.Contains(master.Client.Info(t.Context(), "replication").Val(), "state=online")
	})
	address := servers.FreeAddress()
	config := write(t, "sentinel.conf", fmt.Sprintf("bind 127.0.0.1\nport %s\nsentinel monitor shop 127.0.0.1 %s 1\nsentinel down-after-milliseconds shop 1000\nsentinel failover-timeout shop 5000\n",
		servers.Port(address), servers.Port(master.Address)))
	sentinel := rig.Must(servers.Start(t.TempDir(), nil, rig.Must(servers.RedisProgram())(t), config, "--sentinel"))(t)
	t.Cleanup(sentinel.Kill)
	rig.Eventually(t, "the Sentinel knows the replica", func() bool { return strings.Contains(sentinel.Output(), "+slave") })

	stores := rig.StoresWith(t, "redis://"+address+"?master_name=shop", gate.Sentinel)
	p := stores.Run("api")
	p.Open(100)
	rig.Check(t, master.Client.Wait(t.Context(), 1, time.Second).Err())
	rig.Check(t, master.Client.ACLSetUser(t.Context(), "default", "-psync", "-sync").Err()) // the replica falls behind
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

func TestAClusterOfThreeMastersSharesTheSales(t *testing.T) {
	t.Parallel()
	var nodes []*servers.Redis
	for i, slots := range [][2]int{{0, 5460}, {5461, 10922}, {10923, 16383}} {
		bus := servers.Port(servers.FreeAddress())
		node := rig.PrivateRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus)
		rig.Check(t, node.Client.ClusterAddSlotsRange(t.Context(), slots[0], slots[1]).Err())
		if nodes = append(nodes, node); i > 0 {
			rig.Check(t, nodes[0].Client.Do(t.Context(), "cluster", "meet", "127.0.0.1", servers.Port(node.Address), bus).Err())
		}
	}
	for _, node := range nodes {
		rig.Eventually(t, "the cluster is up", func() bool { return strings.Contains(node.Client.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	}
	stores := rig.StoresWith(t, nodes[0].URL(), gate.Cluster)
	p := stores.Run("serve")
	holdSale(t, p.Shop)
	for i := range 40 {
		p.Open(1, func(s *wire.NewSale) { s.Slug = fmt.Sprint("sale-", i) })
	}
	for _, node := range nodes {
		rig.Equal(t, "a node has gates", len(node.Client.Keys(t.Context(), "*:items").Val()) > 0, true)
	}

	single := stores.Launch("worker", "DOORBUSTER_REDIS_MODE=single")
	rig.Eventually(t, "a wrong mode is named", func() bool { return strings.Contains(single.Output(), "DOORBUSTER_REDIS_MODE") })
}

func TestRedisWithAUserAPasswordAndTLS(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	lender := httptest.NewTLSServer(nil) // for its certificate of 127.0.0.1
	lender.Close()
	pair := lender.TLS.Certificates[0]
	certificate := write(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	key := write(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: rig.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))(t)})))
	secure := servers.FreeAddress()
	server := rig.PrivateRedis(t, "--tls-port", servers.Port(secure), "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
	// The rights that docs/settings.md gives.
	rig.Check(t, server.Client.ACLSetUser(t.Context(), "shop", strings.Fields("on >hunter2 ~doorbuster:* ~asynq:* &asynq:* +@all -@dangerous +info")...).Err())
	if err := server.Client.ACLSetUser(t.Context(), "default", "off").Err(); !redis.IsAuthError(err) {
		rig.Check(t, err)
	}

	stores := rig.StoresWith(t, "rediss://shop:hunter2@"+secure, gate.Single)
	p := stores.Run("serve", "SSL_CERT_FILE="+certificate, "DOORBUSTER_LOG_LEVEL=debug")
	holdSale(t, p.Shop)
	untrusting, wrong := stores.Launch("worker"), stores.Launch("worker", "SSL_CERT_FILE="+certificate, "DOORBUSTER_REDIS_URL=rediss://shop:hunter3@"+secure)
	for _, refused := range []rig.Process{untrusting, wrong} {
		rig.Eventually(t, "it gives up", func() bool { return strings.Contains(refused.Output(), "doorbuster: DOORBUSTER_REDIS_URL") })
	}
	shown := p.Output() + untrusting.Output() + wrong.Output() + p.Admin.Get("/queues/").Body + p.Admin.Get("/queues/api/redis_info").Body
	for _, secret := range []string{"hunter", servers.AdminKey, servers.APIKey, servers.JWTSecret, "NOPERM"} {
		rig.Equal(t, secret+" shows", strings.Contains(shown, secret), false)
	}
}
