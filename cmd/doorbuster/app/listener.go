package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"doorbuster/internal/sockets"
	"doorbuster/internal/timing"
)

const (
	readTimeout  = 10 * time.Second
	writeTimeout = 30 * time.Second

	// idleTimeout outlasts a load balancer's own, which is a fixed ten minutes at Google Cloud. If we closed first,
	// a request that was on its way would get a 502.
	idleTimeout = 16 * time.Minute

	// maxHeaderBytes is what is promised. Both servers take 4 KiB more, which leaves room for the request's line.
	maxHeaderBytes = 16 << 10
)

// server is the HTTP server of a listener. It answers the health checks itself, and everything else once it has
// been given a handler.
type server interface {
	Serve(net.Listener) error
	Shutdown(context.Context) error
}

// listener is a socket with its server. A nil listener is one that is off.
type listener struct {
	socket  *sockets.Listener
	server  server
	serving sync.WaitGroup
}

func openSocket(ctx context.Context, address string, connections int) (*sockets.Listener, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return sockets.Bound(socket, connections), nil
}

func listen(socket *sockets.Listener, s server, ready *readiness, log *slog.Logger) *listener {
	l := &listener{socket: socket, server: s}
	l.serving.Go(func() {
		err := s.Serve(socket)
		if err != nil && !errors.Is(err, http.ErrServerClosed) {
			ready.setNotReady("a listener has failed")
			log.Error("a listener has failed", "address", socket.Addr().String(), "error", err)
		}
	})
	return l
}

func (l *listener) url() string {
	if l == nil {
		return ""
	}
	return "http://" + l.socket.Addr().String()
}

// close lets the requests in hand finish, for as long as one may take.
func (l *listener) close(ctx context.Context) {
	if l == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timing.Request+500*time.Millisecond)
	defer cancel()
	_ = l.server.Shutdown(ctx) // whoever has not finished is dropped
	_ = l.socket.Close()       // which the server has done, unless it had not begun to serve
	l.socket.DropAll()
	l.serving.Wait()
}

// trackIdle tells a connection when it is without a request.
func trackIdle(connection net.Conn, isIdle bool) {
	c, _ := connection.(*sockets.Conn)
	if isIdle {
		c.Idle()
	} else {
		c.Busy()
	}
}
