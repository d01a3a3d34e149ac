package admin

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/hibiken/asynqmon"
	"github.com/redis/go-redis/v9"

	"doorbuster/tasks"
)

// queueUIPolicy is the Content-Security-Policy for the task queue's web UI (asynqmon). The policy blocks the UI's
// external fonts. The policy allows inline scripts, because the UI needs them.
const queueUIPolicy = "default-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"

// sharedRedisClient makes asynqmon use our existing Redis client, instead of opening its own connections.
type sharedRedisClient struct{ client redis.UniversalClient }

func (c sharedRedisClient) MakeRedisClient() any { return c.client }

// routeQueueUI serves asynqmon, the web UI of the task queue. The asynqmon handlers are never closed, because closing a
// handler would also close the shared Redis client. Do not set the option PrometheusAddress. With that option, asynqmon
// inserts unescaped user input into PromQL queries.
func (a *admin) routeQueueUI(client redis.UniversalClient) {
	client.AddHook(optionalMemoryUsage{})
	options := asynqmon.Options{
		RootPath:         "/queues",
		RedisConnOpt:     sharedRedisClient{client},
		PayloadFormatter: asynqmon.PayloadFormatterFunc(tasks.Describe),
	}
	forOperators := asynqmon.New(options)
	options.ReadOnly = true
	forViewers := asynqmon.New(options)
	a.router.HandleFunc("/queues/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", queueUIPolicy)
		operator := operatorOf(r.Context())
		if operator == "" {
			forViewers.ServeHTTP(w, r)
			return
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			a.log.Info("an operator is changing the task queue in its web UI",
				"by", operator, "method", r.Method, "path", r.URL.Path)
		}
		forOperators.ServeHTTP(w, r)
	})
}

// optionalMemoryUsage is a Redis hook that keeps the web UI working if Redis forbids the command MEMORY USAGE, as some
// managed services do. The UI runs a Lua script that measures a queue's memory, and shows no queue if that script
// fails. With this hook, the UI shows the queue with a memory use of 0.
type optionalMemoryUsage struct{}

func (optionalMemoryUsage) DialHook(next redis.DialHook) redis.DialHook { return next }

func (optionalMemoryUsage) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (optionalMemoryUsage) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		// EVALSHA contains only a hash of the script. This error makes the client send EVAL with the script's text.
		if command.Name() == "evalsha" {
			return redis.ErrNoScript
		}
		err := next(ctx, command)
		script, isScript := command.(*redis.Cmd)
		if err == nil || !isScript || command.Name() != "eval" {
			return err
		}
		if strings.Contains(fmt.Sprint(command.Args()[1]), `"MEMORY"`) {
			script.SetErr(nil)
			script.SetVal(int64(0))
			return nil
		}
		return err
	}
}
