package rest

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"weak"

	"github.com/valyala/fasthttp"
)

// Shared is a response body that is the same for every client. Any number of responses can send it without copying it.
type Shared struct {
	block
	body       []byte
	etag       string
	compressed func() []byte // returns the body compressed with gzip; the body is compressed only once
}

// NewShared returns a shared body. The caller must not change the bytes afterwards.
func NewShared(body []byte) *Shared {
	digest := sha256.Sum256(body)
	return &Shared{
		block:      block{size: cap(body)},
		body:       body,
		etag:       `"` + base64.RawURLEncoding.EncodeToString(digest[:12]) + `"`,
		compressed: sync.OnceValue(func() []byte { return fasthttp.AppendGzipBytes(nil, body) }),
	}
}

// ETag returns a text that identifies the content of the body.
func (s *Shared) ETag() string { return s.etag }

// SendShared sends a shared body, compressed if the client accepts gzip. If the client already has this body, the
// status is 304. The argument cacheControl is passed to [AllowCaching], unless it is empty.
func (r *Router) SendShared(ctx *fasthttp.RequestCtx, s *Shared, mediaType, cacheControl string) {
	const minCompressed = 1 << 10 // a smaller body fits into one network packet anyway
	header := &ctx.Response.Header
	if cacheControl != "" {
		AllowCaching(header, cacheControl)
		header.Add("Vary", "Accept-Encoding")
	}
	compress := len(s.body) >= minCompressed && ctx.Request.Header.HasAcceptEncoding("gzip")
	if compress {
		header.Add("Etag", "W/"+s.etag) // only a weak ETag may be the same for two encodings
	} else {
		header.Add("Etag", s.etag)
	}
	if known := string(ctx.Request.Header.Peek("If-None-Match")); known == "*" || strings.Contains(known, s.etag) {
		ctx.SetStatusCode(http.StatusNotModified)
		return
	}
	ctx.SetContentType(mediaType)
	ctx.Response.SetBodyRaw(s.body)
	if compress {
		header.SetContentEncoding("gzip")
		ctx.Response.SetBodyRaw(s.compressed())
	}
	r.claimFor(ctx, &s.block)
}

// File describes a static file, such as a script.
type File struct {
	MediaType string
	Content   func() ([]byte, error) // called only once, for the first request
	Headers   map[string]string
	// CacheControl is the header for a file that caches may store. It applies only at the door, because the admin
	// listener serves its files only to callers who have a key.
	CacheControl string
}

// HandleFile adds a route for a static file.
func (r *Router) HandleFile(path string, f File) {
	content := sync.OnceValues(func() (*Shared, error) {
		body, err := f.Content()
		return NewShared(body), err
	})
	r.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
		shared, err := content()
		if err != nil {
			r.Fail(w, err)
			return
		}
		for name, value := range f.Headers {
			w.Header().Set(name, value)
		}
		if adapter, ok := w.(*responseAdapter); ok {
			adapter.WriteHeader(http.StatusOK)
			r.SendShared(adapter.ctx, shared, f.MediaType, f.CacheControl)
		} else {
			Write(w, http.StatusOK, f.MediaType, shared.body)
		}
	})
}

// SharedSet finds the shared bodies that are still in use, so that a new response can reuse an existing copy. The set
// does not keep a body in memory. When no response uses a body, the garbage collector frees that body.
type SharedSet[K comparable] struct {
	mu     sync.Mutex
	bodies map[K]weak.Pointer[Shared]
}

// Find returns the body with the given key, or nil if the set has no such body.
func (s *SharedSet[K]) Find(key K) *Shared {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bodies[key].Value()
}

// FindOrAdd returns the body with the given key. If the set has no such body, FindOrAdd adds the result of "create".
func (s *SharedSet[K]) FindOrAdd(key K, create func() *Shared) *Shared {
	s.mu.Lock()
	defer s.mu.Unlock()
	if existing := s.bodies[key].Value(); existing != nil {
		return existing
	}
	if s.bodies == nil {
		s.bodies = map[K]weak.Pointer[Shared]{}
	}
	created := create()
	s.bodies[key] = weak.Make(created)
	runtime.AddCleanup(created, s.forget, key)
	return created
}

func (s *SharedSet[K]) forget(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bodies[key].Value() == nil {
		delete(s.bodies, key)
	}
}
