package admin

import (
	"net/http"

	"github.com/hibiken/asynqmon"
	"github.com/redis/go-redis/v9"

	"doorbuster/tasks"
)

// queueUIPolicy keeps the UI from the font host that it links to. It needs its
// inline scripts.
const queueUIPolicy = "default-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"

// sharedRedisClient hands asynqmon our client in place of connection options.
type sharedRedisClient struct{ client redis.UniversalClient }

func (c sharedRedisClient) MakeRedisClient() any { return c.client }

// routeQueueUI mounts asynq's web UI. It is never closed, since that would close
// our client, and has no Prometheus address, since it pastes input into PromQL.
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
			a.log.Info("the queue is being changed", "by", operator, "method", r.Method, "path", r.URL.Path)
		}
		forOperators.ServeHTTP(w, r)
	})
}
