package topology_test

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// These tests use localhost and 127.0.0.1 as two different hosts. A certificate for localhost is not valid for
// 127.0.0.1, and a certificate for 127.0.0.1 is not valid for localhost.

// secureRedis is a Redis server that also accepts TLS connections, on a separate port.
type secureRedis struct {
	*servers.Redis
	port string
}

func startSecureRedis(t *testing.T, ca *authority, certifiedHost string, args ...string) secureRedis {
	certificate, key := ca.issue(certifiedHost)
	port := servers.Port(servers.FreeAddress())
	usual := []string{
		"--tls-port", port,
		"--tls-cert-file", certificate,
		"--tls-key-file", key,
		"--tls-ca-cert-file", ca.file,
		"--tls-auth-clients", "no",
	}
	return secureRedis{Redis: rig.PrivateRedis(t, slices.Concat(usual, args)...), port: port}
}

func TestRedisWithAPasswordAndTLS(t *testing.T) {
	t.Parallel()
	ca := newAuthority(t)
	server := startSecureRedis(t, ca, "127.0.0.1")
	secure := "127.0.0.1:" + server.port
	rig.Check(t, server.Client.ACLSetUser(t.Context(), "shop", "on", ">hunter2", "~*", "&*", "+@all").Err())
	if err := server.Client.ACLSetUser(t.Context(), "default", "off").Err(); !redis.IsAuthError(err) {
		rig.Check(t, err)
	}

	stores := rig.StoresWith(t, "rediss://shop:hunter2@"+secure, store.Single)
	p := stores.Run("serve", ca.trust(), "DOORBUSTER_LOG_LEVEL=debug")
	p.RunWholeSale()

	untrusting := stores.Launch("worker")
	wrongPassword := stores.Launch("worker", ca.trust(), "DOORBUSTER_REDIS_URL=rediss://shop:hunter3@"+secure)
	wantRefusal(t, untrusting, "DOORBUSTER_REDIS_URL", "certificate")
	wantRefusal(t, wrongPassword, "DOORBUSTER_REDIS_URL", "WRONGPASS")

	shown := p.Output() + untrusting.Output() + wrongPassword.Output()
	shown += p.Admin.Get("/queues/").Body
	shown += p.Admin.Get("/queues/api/redis_info").Body
	for _, secret := range []string{"hunter", servers.AdminKey, servers.APIKey, servers.JWTSecret} {
		rig.Equal(t, secret+" is leaked", strings.Contains(shown, secret), false)
	}
}

// On macOS, Go ignores SSL_CERT_FILE. On Linux, Go reads the variable only once. So this test sets the variable after
// Go has read it, and Go then ignores the new value on every system.
func TestAPrivateAuthorityIsTrustedWithoutHelpFromGo(t *testing.T) {
	ca := newAuthority(t)
	server := startSecureRedis(t, ca, "127.0.0.1")
	rig.Must(x509.SystemCertPool())(t)
	t.Setenv("SSL_CERT_FILE", ca.file)
	client := rig.Must(store.ConnectRedis("rediss://127.0.0.1:"+server.port, store.Single))(t)
	defer client.Close()
	rig.Check(t, client.Ping(t.Context()).Err())
}

// secureSentinelConfig is a format string with four arguments: the Sentinel's port, and the paths of the Sentinel's
// certificate, the Sentinel's key and the CA certificate.
const secureSentinelConfig = `bind 127.0.0.1
port 0
tls-port %s
tls-cert-file %s
tls-key-file %s
tls-ca-cert-file %s
tls-auth-clients no
tls-replication yes
`

func TestASentinelAndItsMasterMayEachHaveTheirOwnCertificate(t *testing.T) {
	t.Parallel()
	ca := newAuthority(t)
	address := servers.FreeAddress()
	port := servers.Port(address)
	certificate, key := ca.issue("localhost")
	config := fmt.Sprintf(secureSentinelConfig, port, certificate, key, ca.file)
	for name, certifiedHost := range map[string]string{"own": "127.0.0.1", "shared": "localhost", "wrong": "other"} {
		master := startSecureRedis(t, ca, certifiedHost)
		config += fmt.Sprintf("sentinel monitor %s 127.0.0.1 %s 1\n", name, master.port)
	}
	sentinel := startSentinel(t, config)
	rig.Check(t, sentinel.Await(t.Context(), func() error { return servers.Reachable(t.Context(), address) }))
	storesOf := func(master string) *rig.Stores {
		url := "rediss://localhost:" + port + "?addr=" + address + "&master_name=" + master
		return rig.StoresWith(t, url, store.Sentinel)
	}

	for _, master := range []string{"own", "shared"} {
		p := storesOf(master).Run("serve", ca.trust())
		p.Open(1)
		p.Buy("ann")
	}
	wantRefusal(t, storesOf("wrong").Launch("worker", ca.trust()), "DOORBUSTER_REDIS_URL", "certificate")
	wantRefusal(t, storesOf("own").Launch("worker"), "DOORBUSTER_REDIS_URL", "certificate")
	wantRefusal(t, storesOf("unknown").Launch("worker", ca.trust()), "DOORBUSTER_REDIS_URL", "master_name")
}

func TestAClustersNodesMayEachHaveTheirOwnCertificate(t *testing.T) {
	t.Parallel()
	ca := newAuthority(t)
	start := func(certifiedHost string, firstSlot, lastSlot int) (node secureRedis, bus string) {
		bus = servers.Port(servers.FreeAddress())
		args := []string{"--cluster-enabled", "yes", "--cluster-port", bus, "--tls-cluster", "yes"}
		node = startSecureRedis(t, ca, certifiedHost, args...)
		rig.Check(t, node.Client.ClusterAddSlotsRange(t.Context(), firstSlot, lastSlot).Err())
		return node, bus
	}
	// The first node's certificate is for "localhost", which is the host name in the Redis URL. The second node's
	// certificate is for 127.0.0.1. The cluster announces both nodes as 127.0.0.1, so the first node's announced
	// address does not match its certificate.
	first, _ := start("localhost", 0, 8191)
	second, bus := start("127.0.0.1", 8192, 16383)
	rig.Check(t, first.Client.Do(t.Context(), "cluster", "meet", "127.0.0.1", second.port, bus).Err())
	awaitCluster(t, first.Redis, second.Redis)

	p := rig.StoresWith(t, "rediss://localhost:"+first.port, store.Cluster).Run("serve", ca.trust())
	p.Open(1)
	p.Buy("ann")
}

func TestAnUnusableRedisStopsTheStartup(t *testing.T) {
	t.Parallel()
	ca := newAuthority(t)
	server := startSecureRedis(t, ca, "127.0.0.1", "--tls-auth-clients", "yes")
	stores := rig.StoresWith(t, server.URL()+"?master_name=shop", store.Sentinel)
	wantRefusal(t, stores.Launch("worker"), "DOORBUSTER_REDIS_URL", "unknown command")

	stores = rig.StoresWith(t, "rediss://127.0.0.1:"+server.port, store.Single)
	wantRefusal(t, stores.Launch("worker", ca.trust()), "DOORBUSTER_REDIS_URL", "certificate required")
}

func TestAProcessWaitsForAClusterThatHasNoSlotsYet(t *testing.T) {
	t.Parallel()
	bus := servers.Port(servers.FreeAddress())
	node := rig.PrivateRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-ip", "127.0.0.1")
	p := rig.StoresWith(t, node.URL(), store.Cluster).Launch("api")
	p.AwaitOutput("waiting for Redis")
	rig.Check(t, node.Client.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	rig.Check(t, p.Ready(t.Context()))
}
