package api

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"
)

// storefronts is the origins whose pages may call the door. A star in one stands for any text.
type storefronts []string

func newStorefronts(origins []string) (s storefronts) {
	for _, origin := range origins {
		s = append(s, strings.ToLower(origin))
	}
	return s
}

// admit adds the CORS headers, and reports whether the request was a preflight, which that has answered. A
// request with no Origin gets no Vary header. It needs none, since no answer that depends on the origin may be stored.
func (s storefronts) admit(ctx *fasthttp.RequestCtx) (answered bool) {
	origin := ctx.Request.Header.Peek("Origin")
	if len(s) == 0 || len(origin) == 0 {
		return false
	}
	if ctx.IsOptions() && len(ctx.Request.Header.Peek("Access-Control-Request-Method")) > 0 {
		s.answerPreflight(ctx, origin)
		return true
	}
	header := &ctx.Response.Header
	header.Add("Vary", "Origin")
	if allowed := s.allowedAs(origin); allowed != nil && isStorefrontsMethod(ctx.Method()) {
		header.AddBytesV("Access-Control-Allow-Origin", allowed)
		header.Add("Access-Control-Expose-Headers", "Location, Retry-After, Date")
	}
	return false
}

func (s storefronts) answerPreflight(ctx *fasthttp.RequestCtx, origin []byte) {
	const twoHours = "7200" // the most that Chromium keeps one for
	ctx.SetStatusCode(http.StatusNoContent)
	header := &ctx.Response.Header
	header.Add("Vary", "Origin, Access-Control-Request-Method, Access-Control-Request-Headers")

	allowed := s.allowedAs(origin)
	method := ctx.Request.Header.Peek("Access-Control-Request-Method")
	names := ctx.Request.Header.Peek("Access-Control-Request-Headers")
	if allowed == nil || !isStorefrontsMethod(method) || !areStorefrontsHeaders(names) {
		return
	}
	header.AddBytesV("Access-Control-Allow-Origin", allowed)
	header.AddBytesV("Access-Control-Allow-Methods", method)
	if len(names) > 0 {
		header.AddBytesV("Access-Control-Allow-Headers", names)
	}
	header.Add("Access-Control-Max-Age", twoHours)
}

// allowedAs returns what Access-Control-Allow-Origin should say to an origin, or nil if it is not allowed.
func (s storefronts) allowedAs(origin []byte) []byte {
	if slices.Contains(s, "*") {
		return []byte("*")
	}
	lower := strings.ToLower(string(origin))
	for _, pattern := range s {
		start, end, hasStar := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(lower, start)
		if lower == pattern || hasStar && starts && strings.HasSuffix(rest, end) {
			return origin
		}
	}
	return nil
}

func isStorefrontsMethod(method []byte) bool {
	switch string(method) {
	case http.MethodGet, http.MethodPost, http.MethodOptions:
		return true
	}
	return false
}

// areStorefrontsHeaders takes names as a browser lists them, in lower case.
func areStorefrontsHeaders(names []byte) bool {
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
