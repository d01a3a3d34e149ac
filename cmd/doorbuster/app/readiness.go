package app

import (
	"net/http"
	"sync/atomic"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// readiness stores why the process is not ready, or nil if it is ready. The door and the admin listener share one
// readiness, so /readyz gives the same answer on both.
type readiness struct{ reason atomic.Pointer[string] }

// These are the usual reasons why a process is not ready.
const (
	starting = "the process is starting and is waiting for MySQL or Redis; see its log for details"
	stopping = "the process is stopping"
)

func (r *readiness) setReady()                 { r.reason.Store(nil) }
func (r *readiness) setNotReady(reason string) { r.reason.Store(&reason) }

// shouldCloseConnections reports whether the server should close each connection after sending a response. It returns
// true when the process is stopping or has failed. Closing the connections makes clients reconnect to another process.
func (r *readiness) shouldCloseConnections() bool {
	reason := r.reason.Load()
	return reason != nil && *reason != starting
}

// intercept decides whether the server answers a request itself, without calling its handler. The server does so for
// /healthz and /readyz, and for every request while it has no handler yet. For such a request, intercept also returns
// the error response to send, or nil if the response is 200.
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
