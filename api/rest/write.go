package rest

import (
	"net/http"
	"strconv"
	"sync"
)

const (
	JSON      = "application/json"
	PlainText = "text/plain; charset=utf-8"
)

// bufferPool contains reusable buffers for small response bodies.
var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

const bufferSize = 1 << 10

// WithBuffer passes a buffer from bufferPool to the callback. The buffer is large enough for most response bodies.
// After the callback has returned, the buffer must not be used.
func WithBuffer(use func(buffer []byte)) {
	buffer, _ := bufferPool.Get().(*[bufferSize]byte)
	use(buffer[:])
	bufferPool.Put(buffer)
}

// Write sends a response whose body is already encoded.
func Write(w http.ResponseWriter, status int, mediaType string, body []byte) {
	const buffered = 2048 // net/http sets Content-Length itself for bodies up to this size
	header := w.Header()
	header.Set("Content-Type", mediaType)
	if len(body) > buffered {
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the client has disconnected
}
