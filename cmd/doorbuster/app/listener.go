package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"doorbuster/api/rest"
	"doorbuster/sale"
)

// listener is an HTTP server that answers the health checks itself, and passes
// everything else to a handler once it has one. A nil listener is one that is off.
type listener struct {
	address string
	server  *http.Server
	serving sync.WaitGroup
	handler atomic.Pointer[http.Handler]
	ready   atomic.Bool

	connections atomic.Int64
	crowded     atomic.Bool
}

func listen(ctx context.Context, address string, log *slog.Logger) (*listener, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	l := &listener{address: socket.Addr().String()}
	l.server = &http.Server{
		Handler:        l,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   30 * time.Second, // the longest held poll, with room to spare
		IdleTimeout:    75 * time.Second, // longer than most load balancers keep a connection
		ConnState:      l.count,
		MaxHeaderBytes: 16 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	l.serving.Go(func() {
		if err := l.server.Serve(netutil.LimitListener(socket, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			l.ready.Store(false)
			log.Error("a listener has failed", "address", l.address, "error", err)
		}
	})
	return l, nil
}

// maxConnections bounds a listener's memory. Further ones wait in the system's queue.
const maxConnections = 6000

// count stops keeping idle connections while the bound is near, so that they
// cannot shut out those who have something to ask.
func (l *listener) count(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		if l.connections.Add(1) > maxConnections*9/10 && l.crowded.CompareAndSwap(false, true) {
			l.server.SetKeepAlivesEnabled(false)
		}
	case http.StateClosed, http.StateHijacked:
		if l.connections.Add(-1) < maxConnections*8/10 && l.ready.Load() && l.crowded.CompareAndSwap(true, false) {
			l.server.SetKeepAlivesEnabled(true)
		}
	default:
	}
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handler, path := l.handler.Load(), r.URL.Path
	probe := (path == "/healthz" || path == "/readyz") && (r.Method == http.MethodGet || r.Method == http.MethodHead)
	if !probe && handler != nil {
		(*handler).ServeHTTP(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if probe && (path == "/healthz" || l.ready.Load()) {
		rest.Healthy(w, r)
		return
	}
	rest.WriteProblem(w, rest.Problem(http.StatusServiceUnavailable, sale.Unavailable, "the process is stopping, or waiting for a store that its log names"))
}

func (l *listener) serve(handler http.Handler) {
	l.handler.Store(&handler)
	l.ready.Store(true)
}

func (l *listener) url() string {
	if l == nil {
		return ""
	}
	return "http://" + l.address
}

// unready also ends each connection after its next answer, which moves clients
// to the other processes.
func (l *listener) unready() {
	if l != nil {
		l.ready.Store(false)
		l.server.SetKeepAlivesEnabled(false)
	}
}

// close lets the requests in hand finish, for as long as one may take.
func (l *listener) close(ctx context.Context) {
	if l == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, rest.Patience+500*time.Millisecond)
	defer cancel()
	if l.server.Shutdown(ctx) != nil {
		_ = l.server.Close() // its error would be that of closing the socket twice
	}
	l.serving.Wait()
}
