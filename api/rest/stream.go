package rest

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/valyala/fasthttp"
)

// Piece is one part of a streamed response body. An empty piece ends the body.
type Piece struct {
	data   []byte
	memory *block
}

// PrivatePiece returns a piece that only one response uses. The argument "kept" is the number of other bytes that the
// response keeps in memory in order to produce its later pieces.
func PrivatePiece(data []byte, kept int) Piece {
	return Piece{data: data, memory: &block{size: cap(data) + kept}}
}

// Piece returns the whole shared body as one piece.
func (s *Shared) Piece() Piece { return Piece{data: s.body, memory: &s.block} }

// Len returns the size of the piece in bytes.
func (p Piece) Len() int { return len(p.data) }

// UnknownLength is the length of a streamed body whose size is not known in advance.
const UnknownLength = -1

// Stream sends a response body in pieces, so that only one piece is in memory at a time. The function "next" returns
// the next piece. If the first call fails, Stream returns the error and sends nothing. If a later call fails, the
// server closes the connection, so that the client can see that the body is incomplete.
//
// Only the first call gets the context "forFirst". The later calls get a context without a deadline, because their time
// depends on how fast the client reads.
func (r *Router) Stream(
	forFirst context.Context, ctx *fasthttp.RequestCtx, mediaType string, length int,
	next func(context.Context) (Piece, error),
) error {
	first, err := next(forFirst)
	if err != nil {
		return err
	}
	body := &stream{router: r, ctx: ctx, piece: first, next: next}
	r.claimFor(ctx, first.memory)
	ctx.SetContentType(mediaType)
	if length != UnknownLength || ctx.Request.Header.IsHTTP11() || ctx.IsHead() {
		ctx.SetBodyStream(body, length)
		return nil
	}
	// For an unknown length, fasthttp always uses chunked encoding. HTTP/1.0 clients, such as nginx with its default
	// settings, do not support chunks. So take over the connection, and close it to mark the end of the body.
	ctx.SetConnectionClose()
	header := append([]byte(nil), ctx.Response.Header.Header()...)
	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(connection net.Conn) {
		_ = connection.SetWriteDeadline(time.Now().Add(time.Minute)) // if this fails, the writes fail too
		if _, err := connection.Write(header); err == nil {
			_, _ = body.WriteTo(connection) // after an error, there is no way to tell the client
		}
	})
	return nil
}

// The stream type gives the pieces of a response body to fasthttp.
type stream struct {
	router *Router
	ctx    *fasthttp.RequestCtx
	piece  Piece // the data that has not been sent yet
	next   func(context.Context) (Piece, error)
}

// SupportsBodyWriteTo tells fasthttp to call WriteTo instead of Read. WriteTo needs no buffer for copying.
func (*stream) SupportsBodyWriteTo() bool { return true }

// Read exists because fasthttp accepts only an io.Reader as a body.
func (*stream) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (s *stream) WriteTo(w io.Writer) (total int64, err error) {
	for s.piece.Len() > 0 {
		n, err := w.Write(s.piece.data)
		total += int64(n)
		if err != nil {
			return total, err
		}
		if s.piece, err = s.next(context.Background()); err != nil {
			return total, err
		}
		s.router.claimFor(s.ctx, s.piece.memory)
	}
	return total, nil
}
