package app

import (
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"

	"doorbuster/api/rest"
	"doorbuster/internal/sockets"
)

// httpServer is the HTTP server of the admin listener or of the shop. It uses net/http.
type httpServer struct {
	http.Server
	socket    *sockets.Listener
	readiness *readiness
	handler   atomic.Pointer[http.Handler]
}

func newHTTPServer(socket *sockets.Listener, ready *readiness, log *slog.Logger) *httpServer {
	s := &httpServer{socket: socket, readiness: ready}
	s.Server = http.Server{
		Handler:        s,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes - 4<<10, // net/http adds 4 KiB to this value
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		// A connection counts as busy only in StateActive, which net/http reports after all request headers have
		// arrived. So a connection that has sent only some of its headers still counts as idle.
		ConnState: func(c net.Conn, state http.ConnState) { trackIdle(c, state != http.StateActive) },
	}
	return s
}

func (s *httpServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.readiness.shouldCloseConnections() || s.socket.Full() {
		w.Header().Set("Connection", "close")
	}
	handler := s.handler.Load()
	problem, intercepted := s.readiness.intercept(r.Method, r.URL.Path, handler != nil)
	if !intercepted {
		(*handler).ServeHTTP(w, r)
		return
	}
	rest.ForbidHTTPCaching(w.Header())
	if problem == nil {
		rest.Healthy(w, r)
	} else {
		rest.WriteProblem(w, problem)
	}
}

func (s *httpServer) setHandler(handler http.Handler) { s.handler.Store(&handler) }
