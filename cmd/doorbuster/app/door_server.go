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

// doorServer is the door's, on fasthttp.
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
			if state == fasthttp.StateIdle || state == fasthttp.StateActive { // a request that has begun is last to go
				trackIdle(c, true)
			}
		},
		ReadTimeout:  readTimeout,
		WriteTimeout: writeTimeout,
		IdleTimeout:  idleTimeout,

		Concurrency:        math.MaxInt32, // the socket has the bound
		ReadBufferSize:     maxHeaderBytes + 4<<10,
		MaxRequestBodySize: api.MaxBody,
		ReduceMemoryUsage:  true, // so that only a connection that is being read or written has a buffer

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
	trackIdle(ctx.Conn(), false) // only now, so that one who sends half a request gives way too
	door := s.door.Load()
	problem, intercepted := s.readiness.intercept(string(ctx.Method()), string(ctx.URI().PathOriginal()), door != nil)
	if intercepted {
		answerProbe(ctx, problem)
	} else {
		door.Serve(ctx)
	}
	if s.readiness.shouldCloseConnections() || s.socket.Crowded() {
		ctx.SetConnectionClose()
	}
}

func answerProbe(ctx *fasthttp.RequestCtx, problem *wire.Problem) {
	ctx.Response.Header.Set("Cache-Control", "no-store")
	if problem == nil {
		rest.Send(ctx, http.StatusOK, rest.PlainText, []byte(rest.OK))
	} else {
		rest.SendProblem(ctx, problem)
	}
}

// handleExpect spares a client the sending of a body that would be refused.
func (s *doorServer) handleExpect(ctx *fasthttp.RequestCtx) int {
	if ctx.Request.Header.ContentLength() <= api.MaxBody {
		s.renewWriteDeadline(ctx)
		return http.StatusContinue
	}
	s.handleError(ctx, fasthttp.ErrBodyTooLarge)
	return ctx.Response.StatusCode()
}

// handleError answers a request that could not be read. Its connection is closed afterwards.
func (s *doorServer) handleError(ctx *fasthttp.RequestCtx, err error) {
	connection, _ := ctx.Conn().(*sockets.Conn)
	problem := problemForReadError(err)
	if problem == nil {
		_ = connection.Drop() // it may have been evicted already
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

// renewWriteDeadline is for what fasthttp writes outside a handler, under the deadline of the answer before.
func (s *doorServer) renewWriteDeadline(ctx *fasthttp.RequestCtx) {
	_ = ctx.Conn().SetWriteDeadline(time.Now().Add(s.WriteTimeout)) // if this fails, so does the write
}

// problemForReadError returns nil for a client that has not finished its headers in time, and is owed no answer.
func problemForReadError(err error) *wire.Problem {
	refusal := func(status int, detail string) *wire.Problem {
		return rest.Problem(status, sale.InvalidRequest, detail)
	}
	_, headersTooLarge := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	_, inBody := err.(*net.OpError) //nolint:errorlint // fasthttp wraps only those that come in the headers
	timedOut := errors.Is(err, os.ErrDeadlineExceeded)
	switch {
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		return rest.TooLarge(api.MaxBody)
	case headersTooLarge:
		return rest.Problem(http.StatusRequestHeaderFieldsTooLarge, sale.TooLarge, "the headers are over 16 KiB")
	case timedOut && inBody:
		return refusal(http.StatusRequestTimeout, "the body did not arrive in time")
	case timedOut:
		return nil
	case errors.Is(err, fasthttp.ErrUnsupportedTransferEncoding):
		return refusal(http.StatusNotImplemented, "Transfer-Encoding must be chunked")
	}
	return refusal(http.StatusBadRequest, "the request is not valid HTTP, or broke off")
}
