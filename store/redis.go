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
)

// RedisMode is the way that Redis is deployed.
type RedisMode string

// The modes.
const (
	Single   RedisMode = "single"
	Sentinel RedisMode = "sentinel"
	Cluster  RedisMode = "cluster"
)

const (
	dialTimeout = time.Second
	poolSize    = 32
)

// ConnectRedis returns a client, without connecting yet. Its error never quotes the URL, which may hold a
// password.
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
	o.Dialer = nodeDialer(o.TLSConfig)
	return redis.NewClusterClient(o), nil
}

var errUnknownMaster = errors.New("no Sentinel that answers knows this master_name")

// RedisServer is what one Redis master says of itself in INFO.
type RedisServer map[string]string

// RedisMasters asks every master about itself. It uses INFO, since managed services often forbid CONFIG.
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
	if errors.Is(err, redis.Nil) { // INFO never answers so, but a Sentinel does
		return nil, errUnknownMaster
	}
	if err != nil {
		return nil, fmt.Errorf("asking Redis about itself: %w", err)
	}
	server := RedisServer{}
	for _, section := range info.Val() {
		maps.Copy(server, section)
	}
	return server, nil
}

// MayEvict reports whether the server may drop a key that has no lifetime, which would leave half a gate.
func (s RedisServer) MayEvict() bool { return strings.HasPrefix(s["maxmemory_policy"], "allkeys-") }

// Mode returns "standalone", "sentinel" or "cluster".
func (s RedisServer) Mode() string { return cmp.Or(s["redis_mode"], s["server_mode"], "standalone") }

// Suits reports whether a client in that mode can work with the server.
func (s RedisServer) Suits(mode RedisMode) bool {
	if mode == Cluster {
		return s.Mode() == "cluster"
	}
	return s.Mode() == "standalone"
}

// redisMisconfigured reports a wrong user, password, database or master, or a server of another kind than the
// client's mode asks for.
func redisMisconfigured(err error) bool {
	if redis.IsAuthError(err) || redis.IsPermissionError(err) || errors.Is(err, errUnknownMaster) {
		return true
	}
	refusals := []string{
		"DB index",
		"DENIED", // protected mode
		"SELECT is not allowed in cluster mode",
		"This instance has cluster support disabled",
		"unknown command", // SENTINEL or CLUSTER
	}
	return slices.ContainsFunc(refusals, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}
