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

	// idleTimeout must be longer than the idle timeout of the load balancer. On Google Cloud, the load balancer's
	// timeout is always 10 minutes. If our timeout were shorter, we could close a connection while the load balancer is
	// sending a request on that connection. The client would then get a 502.
	idleTimeout = 16 * time.Minute

	// maxHeaderBytes limits the total size of a request's headers and first line (the method and the URL).
	maxHeaderBytes = 16 << 10
)

// A server is the HTTP server of a listener. It always answers /healthz and /readyz. Until the server gets a handler,
// it answers all other requests with 503.
type server interface {
	Serve(net.Listener) error
	Shutdown(context.Context) error
}

// A listener is a listening socket together with its HTTP server. A nil *listener means that the listener is off.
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

// close stops the listener, and waits for the requests in progress. The wait is limited to slightly more than the
// request timeout.
func (l *listener) close(ctx context.Context) {
	if l == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timing.Request+500*time.Millisecond)
	defer cancel()
	_ = l.server.Shutdown(ctx) // after a timeout, DropAll below closes the remaining connections
	_ = l.socket.Close()       // Shutdown leaves the socket open if Serve has not started yet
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
