package api

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"
)

// allowedOrigins is the origins whose pages may call the door. A star in one stands for any text.
type allowedOrigins []string

func newAllowedOrigins(origins []string) (a allowedOrigins) {
	for _, origin := range origins {
		a = append(a, strings.ToLower(origin))
	}
	return a
}

// handleCORS adds the CORS headers, and reports whether the request was a preflight, which that has answered. A
// request with no Origin gets no Vary header. It needs none, since no answer that depends on the origin may be stored.
func (a allowedOrigins) handleCORS(ctx *fasthttp.RequestCtx) (responded bool) {
	origin := ctx.Request.Header.Peek("Origin")
	if len(a) == 0 || len(origin) == 0 {
		return false
	}
	if ctx.IsOptions() && len(ctx.Request.Header.Peek("Access-Control-Request-Method")) > 0 {
		a.respondToPreflight(ctx, origin)
		return true
	}
	header := &ctx.Response.Header
	header.Add("Vary", "Origin")
	if allowed := a.allowOriginHeader(origin); allowed != nil && isAllowedMethod(ctx.Method()) {
		header.AddBytesV("Access-Control-Allow-Origin", allowed)
		header.Add("Access-Control-Expose-Headers", "Location, Retry-After, Date")
	}
	return false
}

func (a allowedOrigins) respondToPreflight(ctx *fasthttp.RequestCtx, origin []byte) {
	const twoHours = "7200" // the most that Chromium keeps one for
	ctx.SetStatusCode(http.StatusNoContent)
	header := &ctx.Response.Header
	header.Add("Vary", "Origin, Access-Control-Request-Method, Access-Control-Request-Headers")

	allowed := a.allowOriginHeader(origin)
	method := ctx.Request.Header.Peek("Access-Control-Request-Method")
	names := ctx.Request.Header.Peek("Access-Control-Request-Headers")
	if allowed == nil || !isAllowedMethod(method) || !areAllowedHeaders(names) {
		return
	}
	header.AddBytesV("Access-Control-Allow-Origin", allowed)
	header.AddBytesV("Access-Control-Allow-Methods", method)
	if len(names) > 0 {
		header.AddBytesV("Access-Control-Allow-Headers", names)
	}
	header.Add("Access-Control-Max-Age", twoHours)
}

// allowOriginHeader returns what Access-Control-Allow-Origin should say to an origin, or nil if it is not allowed.
func (a allowedOrigins) allowOriginHeader(origin []byte) []byte {
	if slices.Contains(a, "*") {
		return []byte("*")
	}
	lower := strings.ToLower(string(origin))
	for _, pattern := range a {
		start, end, hasStar := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(lower, start)
		if lower == pattern || hasStar && starts && strings.HasSuffix(rest, end) {
			return origin
		}
	}
	return nil
}

func isAllowedMethod(method []byte) bool {
	switch string(method) {
	case http.MethodGet, http.MethodPost, http.MethodOptions:
		return true
	}
	return false
}

// areAllowedHeaders takes names as a browser lists them, in lower case.
func areAllowedHeaders(names []byte) bool {
	for name := range bytes.SplitSeq(names, []byte(",")) {
		switch string(bytes.TrimSpace(name)) {
		case "", "authorization", "content-type", "idempotency-key", "if-none-match", "prefer":
		default:
			return false
		}
	}
	return true
}

// openToAnyOrigin lets any page read the answer, and a CDN keep one copy of it for all.
func openToAnyOrigin(header *fasthttp.ResponseHeader) {
	header.Del("Vary")
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "Date, ETag, Retry-After")
}
