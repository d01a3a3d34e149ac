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

	// idleTimeout must be longer than the idle timeout of the load balancer. On Google Cloud, that timeout is always 10
	// minutes. If our timeout were shorter, we could close a connection just as the load balancer sends a request on
	// it. The client would then get a 502.
	idleTimeout = 16 * time.Minute

	// maxHeaderBytes is the size limit for request headers that our documentation states. The door and the admin
	// listener accept 4 KiB more, to leave room for the request's first line (the method and the URL).
	maxHeaderBytes = 16 << 10
)

// server is the HTTP server of a listener. It answers /healthz and /readyz from the start. It answers all other
// requests with 503 until it is given a handler.
type server interface {
	Serve(net.Listener) error
	Shutdown(context.Context) error
}

// listener is a listening socket together with its HTTP server. A nil *listener means that the listener is off.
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
	return sockets.Limit(socket, connections), nil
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

// close stops the listener. It waits for the requests in progress, but only slightly longer than the request timeout.
func (l *listener) close(ctx context.Context) {
	if l == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timing.Request+500*time.Millisecond)
	defer cancel()
	_ = l.server.Shutdown(ctx) // after a timeout, DropAll below closes the remaining connections
	_ = l.socket.Close()       // needed if Serve has not started yet, because Shutdown then leaves the socket open
	l.socket.DropAll()
	l.serving.Wait()
}

// trackIdle marks a connection as idle or busy. At the connection limit, the listener closes idle connections to make
// room for new clients.
func trackIdle(connection net.Conn, isIdle bool) {
	c, _ := connection.(*sockets.Conn)
	if isIdle {
		c.MarkIdle()
	} else {
		c.MarkBusy()
	}
}
