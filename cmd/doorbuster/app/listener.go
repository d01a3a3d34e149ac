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
	"doorbuster/internal/timing"
	"doorbuster/sale"
)

// listener is an HTTP server that answers the health checks itself, and passes
// everything else to a handler once it has one. A nil listener is one that is off.
type listener struct {
	address   string
	server    *http.Server
	serving   sync.WaitGroup
	handler   atomic.Pointer[http.Handler]
	readiness *readiness

	connections atomic.Int64
	crowded     atomic.Bool
}

// idleTimeout outlasts a load balancer's own, which is a fixed ten minutes at Google Cloud. If we closed first,
// a request that was on its way would get a 502.
const idleTimeout = 16 * time.Minute

func listen(ctx context.Context, address string, ready *readiness, log *slog.Logger) (*listener, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return listenOn(socket, ready, log), nil
}

func listenOn(socket net.Listener, ready *readiness, log *slog.Logger) *listener {
	l := &listener{address: socket.Addr().String(), readiness: ready}
	l.server = &http.Server{
		Handler:        l,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   30 * time.Second, // the longest held poll, with room to spare
		IdleTimeout:    idleTimeout,
		ConnState:      l.count,
		MaxHeaderBytes: 16 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	l.serving.Go(func() {
		err := l.server.Serve(netutil.LimitListener(socket, maxConnections))
		if !errors.Is(err, http.ErrServerClosed) {
			l.readiness.fail("a listener has failed")
			log.Error("a listener has failed", "address", l.address, "error", err)
		}
	})
	return l
}

// maxConnections bounds a listener's memory. Further ones wait in the system's queue.
const maxConnections = 6000

// count stops keeping idle connections while the bound is near, so that they
// cannot shut out those who have something to ask.
func (l *listener) count(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		nearlyFull := l.connections.Add(1) > maxConnections*9/10
		if nearlyFull && l.crowded.CompareAndSwap(false, true) {
			l.server.SetKeepAlivesEnabled(false)
		}
	case http.StateClosed, http.StateHijacked:
		roomAgain := l.connections.Add(-1) < maxConnections*8/10
		if roomAgain && l.readiness.trouble() == nil && l.crowded.CompareAndSwap(true, false) {
			l.server.SetKeepAlivesEnabled(true)
		}
	default:
	}
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	switch {
	case reads && r.URL.Path == "/healthz":
		answerProbe(w, r, nil)
	case reads && r.URL.Path == "/readyz":
		answerProbe(w, r, l.readiness.trouble())
	case l.handler.Load() == nil:
		answerProbe(w, r, new(starting))
	default:
		(*l.handler.Load()).ServeHTTP(w, r)
	}
}

func answerProbe(w http.ResponseWriter, r *http.Request, trouble *string) {
	w.Header().Set("Cache-Control", "no-store")
	if trouble == nil {
		rest.Healthy(w, r)
		return
	}
	rest.WriteProblem(w, rest.Problem(http.StatusServiceUnavailable, sale.Unavailable, *trouble))
}

func (l *listener) serve(handler http.Handler) { l.handler.Store(&handler) }

func (l *listener) url() string {
	if l == nil {
		return ""
	}
	return "http://" + l.address
}

// keepNoConnections ends each connection after its next answer.
func (l *listener) keepNoConnections() {
	if l != nil {
		l.server.SetKeepAlivesEnabled(false)
	}
}

// close lets the requests in hand finish, for as long as one may take.
func (l *listener) close(ctx context.Context) {
	if l == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timing.Request+500*time.Millisecond)
	defer cancel()
	if l.server.Shutdown(ctx) != nil {
		_ = l.server.Close() // its error would be that of closing the socket twice
	}
	l.serving.Wait()
}
