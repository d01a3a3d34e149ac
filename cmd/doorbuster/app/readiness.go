package app

import (
	"net/http"
	"sync/atomic"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// The readiness type stores the reason why the process is not ready. The reason is nil if the process is ready. The
// door and the admin listener share one value of this type, so they give the same answer to /readyz.
type readiness struct{ reason atomic.Pointer[string] }

// These are the usual reasons why a process is not ready.
const (
	starting = "the process is starting and is waiting for MySQL or Redis; see its log for details"
	stopping = "the process is stopping"
)

func (r *readiness) setReady()                 { r.reason.Store(nil) }
func (r *readiness) setNotReady(reason string) { r.reason.Store(&reason) }

// shouldCloseConnections reports whether the server should close each connection after sending a response. The result
// is true when the process is stopping or has failed. Closing the connections makes clients reconnect to another
// process.
func (r *readiness) shouldCloseConnections() bool {
	reason := r.reason.Load()
	return reason != nil && *reason != starting
}

// intercept decides whether the server answers a request itself, without calling the handler. The server always answers
// /healthz and /readyz itself. While there is no handler yet, the server answers all requests itself. For an
// intercepted request, `problem` is the error response to send, or nil if the response is 200.
func (r *readiness) intercept(method, path string, hasHandler bool) (problem *wire.Problem, intercepted bool) {
	isRead := method == http.MethodGet || method == http.MethodHead
	reason := r.reason.Load()
	switch {
	case isRead && (path == "/healthz" || path == "/readyz" && reason == nil):
		return nil, true
	case isRead && path == "/readyz":
		return rest.Problem(http.StatusServiceUnavailable, sale.Unavailable, *reason), true
	case !hasHandler:
		return rest.Problem(http.StatusServiceUnavailable, sale.Unavailable, starting), true
	}
	return nil, false
}
