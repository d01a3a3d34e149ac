package admin

import (
	"net/http"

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
