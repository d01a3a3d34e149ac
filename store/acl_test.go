package store_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// documentedACL returns the ACL SETUSER command from docs/settings.md, split into words.
func documentedACL(t *testing.T) (words []any) {
	doc := rig.Must(os.ReadFile("../docs/settings.md"))(t)
	command := regexp.MustCompile(`(?m)^ACL SETUSER .*$`).Find(doc)
	for word := range strings.FieldsSeq(string(command)) {
		words = append(words, word)
	}
	if len(words) == 0 {
		t.Fatal("docs/settings.md has no ACL SETUSER")
	}
	return words
}

// startClusterOfOne starts a Redis cluster with one node, which owns all hash slots.
func startClusterOfOne(t *testing.T) *servers.Redis {
	rig.NeedServers(t)
	var node *servers.Redis
	// A cluster node needs a second port to talk to other nodes. Redis 6.2 derives that port from the client port, so
	// the second port may already be in use. Retry until a node starts. Each attempt picks a new client port.
	rig.Eventually(t, "a node starts", func() bool {
		var err error
		args := []string{"--cluster-enabled", "yes", "--cluster-announce-ip", "127.0.0.1"}
		node, err = servers.StartRedis(t.Context(), t.TempDir(), args...)
		return err == nil
	})
	t.Cleanup(node.Close)
	rig.Check(t, node.Client.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	rig.Eventually(t, "the cluster is up", func() bool {
		return strings.Contains(node.Client.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
	})
	return node
}

func TestTheDocumentedACLIsEnoughForASale(t *testing.T) {
	t.Parallel()
	t.Run("single", func(t *testing.T) {
		t.Parallel()
		runSaleUnderACL(t, rig.PrivateRedis(t), store.Single)
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		runSaleUnderACL(t, startClusterOfOne(t), store.Cluster)
	})
}

func runSaleUnderACL(t *testing.T, server *servers.Redis, mode store.RedisMode) {
	rig.Check(t, server.Client.Do(t.Context(), documentedACL(t)...).Err())
	// Give the default user a password, so that Doorbuster cannot connect as that user by accident.
	rig.Check(t, server.Client.ACLSetUser(t.Context(), "default", ">root").Err())
	root := redis.NewClient(&redis.Options{Addr: server.Address, Password: "root"})
	defer root.Close()

	shop := rig.StoresWith(t, "redis://doorbuster:PASSWORD@"+server.Address, mode).Start()
	shop.RunWholeSale()
	shop.Admin.Get("/queues/api/redis_info").Is("200")
	rig.Eventually(t, "the worker is seen", func() bool { return shop.Metric("doorbuster_workers") == 1 })
	shop.Stop()

	for _, denial := range rig.Must(root.ACLLog(t.Context(), 100).Result())(t) {
		// Ignore denials of CLIENT and CLUSTER. The Redis client tries CLIENT SETINFO and CLUSTER SHARDS, but it also
		// works without these two commands (they do not even exist in Redis 6.2).
		optional := denial.Object == "client" || denial.Object == "cluster"
		if !optional {
			t.Errorf("Redis has denied the %s %s", denial.Reason, denial.Object)
		}
	}
	rig.Equal(t, "the user may delete all keys", shop.Redis.FlushAll(t.Context()).Err() == nil, false)
	rig.Equal(t, "the user may write unrelated keys", shop.Redis.Set(t.Context(), "other", 1, 0).Err() == nil, false)
}

func TestTheQueueCanBePausedIfRedisForbidsMemoryUsage(t *testing.T) {
	t.Parallel()
	server := rig.PrivateRedis(t)
	rig.Check(t, server.Client.ACLSetUser(t.Context(), "default", "-memory").Err())
	shop := rig.StoresWith(t, server.URL(), store.Single).Start()
	shop.Open(1)
	shop.Buy("ann")
	queue := "/queues/api/queues/" + shop.Connect().Queue.Name
	shop.Admin.Do("POST "+queue+":pause", "").Is("204")
	shop.Admin.Get("/queues/api/queues").Is("200").Has(`{"queues": [{"paused": true}]}`)
	shop.Admin.Get(queue + "/pending_tasks").Is("200")
	shop.Admin.Do("POST "+queue+":resume", "").Is("204")
	shop.Admin.Get(queue).Is("200").Has(`{"current": {"paused": false}}`)
}
