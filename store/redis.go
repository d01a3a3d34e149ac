package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"doorbuster/internal/timing"
	"doorbuster/internal/trust"
)

// RedisMode says how Redis is deployed: as a single server, with Sentinel, or as a cluster.
type RedisMode string

const (
	Single   RedisMode = "single"
	Sentinel RedisMode = "sentinel"
	Cluster  RedisMode = "cluster"
)

const (
	dialTimeout = time.Second
	poolSize    = 32
)

// ConnectRedis creates a Redis client, but does not connect yet. Its error never quotes the URL, because the URL may
// contain a password.
func ConnectRedis(url string, mode RedisMode) (redis.UniversalClient, error) {
	switch mode {
	case Sentinel:
		return connectSentinel(url)
	case Cluster:
		return connectCluster(url)
	default:
		return connectSingle(url)
	}
}

func connectSingle(url string) (redis.UniversalClient, error) {
	o, err := redis.ParseURL(url)
	if err != nil {
		return nil, errors.New("must have the form redis://user:password@host:6379/0, or rediss:// for TLS")
	}
	o.DialTimeout, o.DialerRetries = dialTimeout, 1
	o.ReadTimeout, o.WriteTimeout = timing.RedisIO, timing.RedisIO
	o.ContextTimeoutEnabled = true
	o.PoolSize = max(o.PoolSize, poolSize)
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	trust.Extend(o.TLSConfig)
	return redis.NewClient(o), nil
}

func connectSentinel(url string) (redis.UniversalClient, error) {
	o, err := redis.ParseFailoverURL(url)
	if err != nil || o.MasterName == "" {
		return nil, errors.New("must have the form redis://host:26379?master_name=NAME&addr=host2:26379")
	}
	o.ReplicaOnly, o.RouteByLatency, o.RouteRandomly = false, false, false
	o.DialTimeout, o.DialerRetries = dialTimeout, 1
	o.ReadTimeout, o.WriteTimeout = timing.RedisIO, timing.RedisIO
	o.ContextTimeoutEnabled = true
	o.PoolSize = max(o.PoolSize, poolSize)
	trust.Extend(o.TLSConfig)
	o.Dialer = nodeDialer(o.TLSConfig)
	return redis.NewFailoverClient(o), nil
}

func connectCluster(url string) (redis.UniversalClient, error) {
	o, err := redis.ParseClusterURL(url)
	if err != nil {
		return nil, errors.New("must have the form redis://host:6379?addr=host2:6379")
	}
	o.DialTimeout, o.DialerRetries = dialTimeout, 1
	o.ReadTimeout, o.WriteTimeout = timing.RedisIO, timing.RedisIO
	o.ContextTimeoutEnabled = true
	o.PoolSize = max(o.PoolSize, poolSize)
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	trust.Extend(o.TLSConfig)
	o.Dialer = nodeDialer(o.TLSConfig)
	return redis.NewClusterClient(o), nil
}

var errUnknownMaster = errors.New("none of the reachable Sentinels knows this master_name")

// RedisServer contains the fields of one Redis master's INFO reply.
type RedisServer map[string]string

// RedisMasters returns the INFO fields of every Redis master. It does not use CONFIG, because managed Redis services
// often forbid that command.
func (s *Servers) RedisMasters(ctx context.Context) ([]RedisServer, error) {
	cluster, ok := s.Redis.(*redis.ClusterClient)
	if !ok {
		master, err := readRedisInfo(ctx, s.Redis)
		return []RedisServer{master}, err
	}
	var mu sync.Mutex
	var masters []RedisServer
	err := cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		master, err := readRedisInfo(ctx, node)
		mu.Lock()
		defer mu.Unlock()
		masters = append(masters, master)
		return err
	})
	if err == nil && len(masters) == 0 {
		return nil, errors.New("the cluster has no masters yet")
	}
	return masters, err
}

func readRedisInfo(ctx context.Context, node redis.UniversalClient) (RedisServer, error) {
	info := redis.NewInfoCmd(ctx, "info")
	err := node.Process(ctx, info)
	// Here, redis.Nil can only mean that Redis Sentinel does not know the configured master name. The INFO command
	// itself never returns redis.Nil.
	if errors.Is(err, redis.Nil) {
		return nil, errUnknownMaster
	}
	if err != nil {
		return nil, fmt.Errorf("reading Redis's INFO: %w", err)
	}
	server := RedisServer{}
	for _, section := range info.Val() {
		maps.Copy(server, section)
	}
	return server, nil
}

// MayEvict reports whether the server may evict keys that have no TTL. Such an eviction could delete part of a gate.
func (s RedisServer) MayEvict() bool { return strings.HasPrefix(s["maxmemory_policy"], "allkeys-") }

// Mode returns "standalone", "sentinel" or "cluster".
func (s RedisServer) Mode() string { return cmp.Or(s["redis_mode"], s["server_mode"], "standalone") }

// Suits reports whether the server is compatible with a Redis client that uses the given [RedisMode].
func (s RedisServer) Suits(mode RedisMode) bool {
	if mode == Cluster {
		return s.Mode() == "cluster"
	}
	return s.Mode() == "standalone"
}

// redisMisconfigured reports whether the error is caused by a wrong user, password, database number or master name. The
// result is also true if the server does not match the client's [RedisMode].
func redisMisconfigured(err error) bool {
	if redis.IsAuthError(err) || redis.IsPermissionError(err) || errors.Is(err, errUnknownMaster) {
		return true
	}
	refusals := []string{
		"DB index",
		"DENIED", // Redis is in protected mode
		"SELECT is not allowed in cluster mode",
		"This instance has cluster support disabled",
		"unknown command", // the server does not have the command SENTINEL or CLUSTER
	}
	return slices.ContainsFunc(refusals, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}
