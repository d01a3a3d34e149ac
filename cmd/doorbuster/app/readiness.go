package app

import (
	"net/http"
	"sync/atomic"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// readiness is what /readyz says. A process's listeners share one, so that they never disagree.
type readiness struct{ reason atomic.Pointer[string] }

// The usual reasons for which a process is not ready.
const (
	starting = "the process is waiting for a store that its log names"
	stopping = "the process is stopping"
)

func (r *readiness) setReady()                 { r.reason.Store(nil) }
func (r *readiness) setNotReady(reason string) { r.reason.Store(&reason) }

// shouldCloseConnections reports whether each should be closed after its answer, which moves clients to other processes.
func (r *readiness) shouldCloseConnections() bool {
	reason := r.reason.Load()
	return reason != nil && *reason != starting
}

// intercept reports whether a listener answers a request itself, and with what problem. It does so for the health
// checks, and for everything until it has a handler.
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
