package app

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"doorbuster/api"
	"doorbuster/api/rest"
	"doorbuster/internal/sockets"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// doorServer is the HTTP server of the door. It uses fasthttp.
type doorServer struct {
	fasthttp.Server
	socket    *sockets.Listener
	readiness *readiness
	door      atomic.Pointer[api.Door]
}

func newDoorServer(socket *sockets.Listener, ready *readiness, log *slog.Logger) *doorServer {
	s := &doorServer{socket: socket, readiness: ready}
	s.Server = fasthttp.Server{
		Handler:       s.handle,
		ErrorHandler:  s.handleError,
		ExpectHandler: s.handleExpect,
		ConnState: func(c net.Conn, state fasthttp.ConnState) {
			// When there are too many connections, the listener closes the connection that has waited longest for a
			// complete request. The call below restarts that waiting time in two cases: after a response (StateIdle),
			// and when the next request starts to arrive (StateActive). The second restart gives the client time to
			// send the rest of the request.
			if state == fasthttp.StateIdle || state == fasthttp.StateActive {
				trackIdle(c, true)
			}
		},
		ReadTimeout:  readTimeout,
		WriteTimeout: writeTimeout,
		IdleTimeout:  idleTimeout,

		Concurrency:        math.MaxInt32, // no limit here, because sockets.Listener limits the connections
		ReadBufferSize:     maxHeaderBytes,
		MaxRequestBodySize: api.MaxBody,
		ReduceMemoryUsage:  true, // an idle connection keeps no read or write buffer

		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		SecureErrorLogMessage:        true,
		Logger:                       slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	return s
}

func (s *doorServer) Shutdown(ctx context.Context) error { return s.ShutdownWithContext(ctx) }

func (s *doorServer) handle(ctx *fasthttp.RequestCtx) {
	// Mark the connection as busy only here, after the whole request has arrived. A client that sends only half a
	// request still counts as idle, so the listener can disconnect that client to make room for a new client.
	trackIdle(ctx.Conn(), false)
	door := s.door.Load()
	path := ctx.URI().PathOriginal()
	if string(path) == "/" {
		path = []byte("/readyz") // some load balancers always send their health checks to the path "/"
	}
	problem, intercepted := s.readiness.intercept(string(ctx.Method()), string(path), door != nil)
	if intercepted {
		answerProbe(ctx, problem)
	} else {
		door.Serve(ctx)
	}
	if s.readiness.shouldCloseConnections() || s.socket.Full() {
		ctx.SetConnectionClose()
	}
}

func answerProbe(ctx *fasthttp.RequestCtx, problem *wire.Problem) {
	rest.ForbidCaching(&ctx.Response.Header)
	if problem == nil {
		rest.Send(ctx, http.StatusOK, rest.PlainText, []byte(rest.OK))
	} else {
		rest.SendProblem(ctx, problem)
	}
}

// handleExpect answers "Expect: 100-continue". If the announced body is too large, the request is refused before the
// client sends the body.
func (s *doorServer) handleExpect(ctx *fasthttp.RequestCtx) int {
	if ctx.Request.Header.ContentLength() <= api.MaxBody {
		s.renewWriteDeadline(ctx)
		return http.StatusContinue
	}
	s.handleError(ctx, fasthttp.ErrBodyTooLarge)
	return ctx.Response.StatusCode()
}

// handleError responds to a request that could not be read. fasthttp closes the connection afterwards.
func (s *doorServer) handleError(ctx *fasthttp.RequestCtx, err error) {
	connection, _ := ctx.Conn().(*sockets.Conn)
	problem := problemForReadError(err)
	if problem == nil {
		_ = connection.Drop() // the listener may have closed the connection already
		return
	}
	s.renewWriteDeadline(ctx)
	connection.Linger()
	if door := s.door.Load(); door != nil {
		door.Refuse(ctx, problem)
	} else {
		answerProbe(ctx, problem)
	}
}

// renewWriteDeadline sets a new write deadline. Call this function before fasthttp writes a response outside the
// request handler. Otherwise fasthttp reuses the deadline of the previous response, and that deadline may already be in
// the past.
func (s *doorServer) renewWriteDeadline(ctx *fasthttp.RequestCtx) {
	_ = ctx.Conn().SetWriteDeadline(time.Now().Add(s.WriteTimeout)) // if this fails, the write fails too
}

// problemForReadError returns the error response for a request that could not be read. If the client did not send its
// headers in time, the result is nil, and the client gets no response.
func problemForReadError(err error) *wire.Problem {
	refusal := func(status int, detail string) *wire.Problem {
		return rest.Problem(status, sale.InvalidRequest, detail)
	}
	_, headersTooLarge := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	// If a network error occurs while fasthttp reads the headers, fasthttp wraps the error. If the error occurs while
	// fasthttp reads the body, the error is not wrapped.
	_, inBody := err.(*net.OpError) //nolint:errorlint // a wrapped error must not match
	timedOut := errors.Is(err, os.ErrDeadlineExceeded)
	switch {
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		return rest.TooLarge(api.MaxBody)
	case headersTooLarge:
		const detail = "the request headers are larger than 16 KiB"
		return rest.Problem(http.StatusRequestHeaderFieldsTooLarge, sale.TooLarge, detail)
	case timedOut && inBody:
		return refusal(http.StatusRequestTimeout, "the request body did not arrive in time")
	case timedOut:
		return nil
	case errors.Is(err, fasthttp.ErrUnsupportedTransferEncoding):
		return refusal(http.StatusNotImplemented, "Transfer-Encoding must be chunked")
	}
	return refusal(http.StatusBadRequest, "the request is not valid HTTP, or is incomplete")
}
