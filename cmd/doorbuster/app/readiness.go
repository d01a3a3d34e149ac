package app

import "sync/atomic"

// readiness is what /readyz says. A process's listeners share one, so that they never disagree.
type readiness struct{ reason atomic.Pointer[string] }

// The usual reasons for which a process is not ready.
const (
	starting = "the process is waiting for a store that its log names"
	stopping = "the process is stopping"
)

func (r *readiness) pass()              { r.reason.Store(nil) }
func (r *readiness) fail(reason string) { r.reason.Store(&reason) }

// trouble returns why the process is not ready, or nil if it is.
func (r *readiness) trouble() *string { return r.reason.Load() }
