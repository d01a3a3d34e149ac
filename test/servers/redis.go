package servers

import (
	"context"
	"os"

	"github.com/redis/go-redis/v9"
)

// Redis is a Redis or Valkey server that was started for a test.
type Redis struct {
	*Process
	Address, Dir string
	Client       *redis.Client
}

// RedisProgram returns the path of the Redis server program. DOORBUSTER_TEST_REDIS_SERVER overrides the default.
func RedisProgram() (string, error) {
	return findProgram("DOORBUSTER_TEST_REDIS_SERVER", "redis-server", "valkey-server")
}

// StartRedis starts a server without persistence, unless args turns persistence on.
func StartRedis(ctx context.Context, parent string, args ...string) (*Redis, error) {
	path, err := RedisProgram()
	if err != nil {
		return nil, err
	}
	r := &Redis{Address: FreeAddress()}
	if r.Dir, err = os.MkdirTemp(parent, "redis-"); err != nil {
		return nil, err
	}
	defaults := []string{"--bind", "127.0.0.1", "--port", Port(r.Address), "--dir", r.Dir, "--save", ""}
	if r.Process, err = Start(r.Dir, nil, path, append(defaults, args...)...); err != nil {
		return nil, err
	}
	r.Client = redis.NewClient(&redis.Options{Addr: r.Address, DialerRetries: 1})
	return r, r.Ready(ctx)
}

// URL returns the server's address in the format of DOORBUSTER_REDIS_URL.
func (r *Redis) URL() string { return "redis://" + r.Address }

// Ready waits until the server answers.
func (r *Redis) Ready(ctx context.Context) error {
	return r.Await(ctx, func() error {
		if err := Reachable(ctx, r.Address); err != nil {
			return err
		}
		err := r.Client.Ping(ctx).Err()
		if redis.IsAuthError(err) {
			return nil // a server that asks for a password is up
		}
		return err
	})
}

// Close kills the server.
func (r *Redis) Close() {
	_ = r.Client.Close() // closing fails only if the client is already closed
	r.Kill()
}
