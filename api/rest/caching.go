package rest

import (
	"net/http"

	"github.com/valyala/fasthttp"
)

// By default, no cache may store a response. Caches follow different rules, so the response says this in three ways.
// Some caches ignore "no-store" but obey "private", and some caches look only at the header Vary.
const (
	noCaching     = "private, no-store"
	variesByToken = "Authorization"
)

// ForbidCaching tells caches not to store a fasthttp response. The response must not have the header Cache-Control yet.
func ForbidCaching(header *fasthttp.ResponseHeader) {
	header.Add("Cache-Control", noCaching)
	if header.Peek("Vary") == nil {
		header.Add("Vary", variesByToken)
	}
}

// ForbidHTTPCaching tells caches not to store a net/http response.
func ForbidHTTPCaching(header http.Header) {
	header.Set("Cache-Control", noCaching)
	header.Set("Vary", variesByToken)
}

// AllowCaching lets caches store a response, and give the response to any client. Call AllowCaching only for a
// successful response that is the same for every caller and every origin.
func AllowCaching(header *fasthttp.ResponseHeader, cacheControl string) {
	header.Set("Cache-Control", cacheControl)
	header.Del("Vary")
}
