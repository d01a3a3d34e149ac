package rest

import (
	"net/http"
	"strconv"
	"sync"
)

// Media types.
const (
	JSON      = "application/json"
	PlainText = "text/plain; charset=utf-8"
)

// bufferPool holds buffers for small bodies.
var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

const bufferSize = 1 << 10

// WithBuffer calls use with a buffer that most bodies fit. use must not keep it.
func WithBuffer(use func(buffer []byte)) {
	buffer, _ := bufferPool.Get().(*[bufferSize]byte)
	use(buffer[:])
	bufferPool.Put(buffer)
}

// Write answers with a body that is ready.
func Write(w http.ResponseWriter, status int, mediaType string, body []byte) {
	const buffered = 2048 // up to which net/http adds the length itself
	header := w.Header()
	header.Set("Content-Type", mediaType)
	if len(body) > buffered {
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // it fails only when nobody is left to tell
}
