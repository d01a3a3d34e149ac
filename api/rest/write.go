package rest

import (
	"net/http"
	"strconv"
	"sync"

	"doorbuster/internal/wire"
)

// Header values that every answer shares, so that none allocates them. Nothing
// may write into them.
var (
	JSON        = []string{"application/json"}
	noStore     = []string{"no-store"}
	plainText   = []string{"text/plain; charset=utf-8"}
	problemJSON = []string{wire.ProblemType}
)

// scratch holds buffers for small bodies, both read and written.
var scratch = sync.Pool{New: func() any { return new([scratchSize]byte) }}

const scratchSize = 1 << 10

// WithScratch calls use with a buffer that most bodies fit. use must not keep it.
func WithScratch(use func(buffer []byte)) {
	buffer, _ := scratch.Get().(*[scratchSize]byte)
	use(buffer[:])
	scratch.Put(buffer)
}

// Write answers with a body that is ready.
func Write(w http.ResponseWriter, status int, mediaType []string, body []byte) {
	const buffered = 2048 // up to which net/http adds the length itself
	header := w.Header()
	header["Content-Type"] = mediaType
	if len(body) > buffered {
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // it fails only when nobody is left to tell
}
