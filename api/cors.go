package api

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"doorbuster/api/rest"
)

// allowedOrigins lists the origins whose web pages may call the door (CORS). A * in an origin matches any text.
type allowedOrigins []string

func newAllowedOrigins(origins []string) (a allowedOrigins) {
	for _, origin := range origins {
		a = append(a, strings.ToLower(origin))
	}
	return a
}

// handleCORS adds the CORS headers to the response. If the request is a preflight, handleCORS writes the whole response
// and returns true.
//
// If the request has no Origin header, handleCORS adds no headers, not even "Vary: Origin". Omitting "Vary" is safe,
// because the door lets caches store a response only if the response is the same for every origin.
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
	header.Add("Vary", "Authorization, Origin")
	if allowed := a.allowOriginHeader(origin); allowed != nil && isAllowedMethod(ctx.Method()) {
		header.AddBytesV("Access-Control-Allow-Origin", allowed)
		header.Add("Access-Control-Expose-Headers", "Location, Retry-After, Date")
	}
	return false
}

func (a allowedOrigins) respondToPreflight(ctx *fasthttp.RequestCtx, origin []byte) {
	const twoHours = "7200" // the longest time for which Chromium caches a preflight
	ctx.SetStatusCode(http.StatusNoContent)
	header := &ctx.Response.Header
	header.Add("Vary", "Origin, Access-Control-Request-Method, Access-Control-Request-Headers")

	rest.ForbidCaching(header)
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

// allowOriginHeader returns the Access-Control-Allow-Origin value for an origin, or nil if the origin is not allowed.
func (a allowedOrigins) allowOriginHeader(origin []byte) []byte {
	if slices.Contains(a, "*") {
		return []byte("*")
	}
	lower := strings.ToLower(string(origin))
	for _, pattern := range a {
		start, end, hasStar := strings.Cut(pattern, "*")
		tail, starts := strings.CutPrefix(lower, start)
		if lower == pattern || hasStar && starts && strings.HasSuffix(tail, end) {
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

// areAllowedHeaders reports whether a web page may send all the named headers. The names must be in lower case and
// separated by commas, as browsers send them in a preflight.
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

// openToAnyOrigin lets web pages on any origin read the response.
func openToAnyOrigin(header *fasthttp.ResponseHeader) {
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "Date, ETag, Retry-After")
}
