package gate

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Mode is the way that Redis is deployed.
type Mode string

// The modes.
const (
	Single   Mode = "single"
	Sentinel Mode = "sentinel"
	Cluster  Mode = "cluster"
)

// A call that gets no answer is given up in time for the door to answer 503
// within five seconds.
const (
	dialTimeout = time.Second
	ioTimeout   = 2 * time.Second
	poolSize    = 32
)

// Connect returns a client, without connecting yet. Its error never quotes the
// URL, which may hold a password.
func Connect(url string, mode Mode) (redis.UniversalClient, error) {
	quiet := &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	switch mode {
	case Sentinel:
		o, err := redis.ParseFailoverURL(url)
		if err != nil || o.MasterName == "" {
			return nil, errors.New("must have the form redis://host:26379?master_name=NAME&addr=host2:26379")
		}
		o.DialTimeout, o.ReadTimeout, o.WriteTimeout, o.ContextTimeoutEnabled = dialTimeout, ioTimeout, ioTimeout, true
		o.PoolSize, o.DialerRetries = max(o.PoolSize, poolSize), 1
		o.ReplicaOnly, o.RouteByLatency, o.RouteRandomly = false, false, false
		return redis.NewFailoverClient(o), nil
	case Cluster:
		o, err := redis.ParseClusterURL(url)
		if err != nil {
			return nil, errors.New("must have the form redis://host:6379?addr=host2:6379")
		}
		o.DialTimeout, o.ReadTimeout, o.WriteTimeout, o.ContextTimeoutEnabled = dialTimeout, ioTimeout, ioTimeout, true
		o.PoolSize, o.DialerRetries, o.MaintNotificationsConfig = max(o.PoolSize, poolSize), 1, quiet
		return redis.NewClusterClient(o), nil
	default:
		o, err := redis.ParseURL(url)
		if err != nil {
			return nil, errors.New("must have the form redis://user:password@host:6379/0, or rediss:// for TLS")
		}
		o.DialTimeout, o.ReadTimeout, o.WriteTimeout, o.ContextTimeoutEnabled = dialTimeout, ioTimeout, ioTimeout, true
		o.PoolSize, o.DialerRetries, o.MaintNotificationsConfig = max(o.PoolSize, poolSize), 1, quiet
		return redis.NewClient(o), nil
	}
}

// Server is what one Redis master says of itself in INFO.
type Server map[string]string

// Servers asks every master about itself. It uses INFO, since managed services
// often forbid CONFIG.
func Servers(ctx context.Context, client redis.UniversalClient) ([]Server, error) {
	var mu sync.Mutex
	var servers []Server
	ask := func(ctx context.Context, node redis.Cmdable) error {
		info, err := node.Info(ctx).Result()
		if err != nil {
			return fmt.Errorf("asking Redis about itself: %w", err)
		}
		server := Server{}
		for lines := bufio.NewScanner(strings.NewReader(info)); lines.Scan(); {
			if name, value, ok := strings.Cut(lines.Text(), ":"); ok {
				server[name] = value
			}
		}
		mu.Lock()
		defer mu.Unlock()
		servers = append(servers, server)
		return nil
	}
	if cluster, ok := client.(*redis.ClusterClient); ok {
		err := cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error { return ask(ctx, node) })
		return servers, err
	}
	err := ask(ctx, client)
	return servers, err
}

// MayEvict reports whether the server may drop a key that has no lifetime,
// which would leave half a gate.
func (s Server) MayEvict() bool { return strings.HasPrefix(s["maxmemory_policy"], "allkeys-") }

// Mode returns "standalone", "sentinel" or "cluster".
func (s Server) Mode() string { return cmp.Or(s["redis_mode"], s["server_mode"], "standalone") }

// Suits reports whether a client in that mode can work with the server.
func (s Server) Suits(mode Mode) bool {
	return s.Mode() == "standalone" && mode != Cluster || s.Mode() == "cluster" && mode == Cluster
}

// Misconfigured reports whether waiting will not mend the error: a wrong user,
// password, database or certificate, or a cluster's client on a single server.
func Misconfigured(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || redis.IsAuthError(err) || redis.IsPermissionError(err) ||
		redis.HasErrorPrefix(err, "DB index") || redis.HasErrorPrefix(err, "This instance has cluster support disabled")
}
