// Package kit serves the storefront kit. The kit consists of a JavaScript client for the door, and a custom HTML
// element that shows a complete sale page to buyers.
package kit

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"doorbuster/api/rest"
)

//go:embed js
var sources embed.FS

// Route adds the routes for the module /kit/doorbuster.js and for the module's TypeScript types.
func Route(router *rest.Router) error {
	module, err := bundle("client.js", "purchase.js", "words.js", "styles.js", "dom.js", "item-picker.js",
		"order-status.js", "element.js")
	if err != nil {
		return err
	}
	types, err := sources.ReadFile("js/doorbuster.d.ts")
	if err != nil {
		return err
	}
	router.HandleFunc("GET /kit/doorbuster.js", serve(module, "text/javascript; charset=utf-8"))
	router.HandleFunc("GET /kit/doorbuster.d.ts", serve(types, "application/typescript; charset=utf-8"))
	return nil
}

// bundle joins the JavaScript files into one module, so that a browser loads the kit with one request. It removes the
// "import" statements, and the keyword "export" before each declaration. So the module exports only the names in the
// export list of element.js.
func bundle(names ...string) (module []byte, err error) {
	imports := regexp.MustCompile(`(?m)^import .*\n`)
	exports := regexp.MustCompile(`(?m)^export (class|const|function) `)
	for _, name := range names {
		source, err := sources.ReadFile("js/" + name)
		if err != nil {
			return nil, err
		}
		source = imports.ReplaceAll(source, nil)
		module = append(module, exports.ReplaceAll(source, []byte("$1 "))...)
	}
	return module, nil
}

func serve(content []byte, mediaType string) http.HandlerFunc {
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	_, _ = compressor.Write(content) // writing to a bytes.Buffer cannot fail
	_ = compressor.Close()
	digest := sha256.Sum256(content)
	etag := fmt.Sprintf(`W/"%x"`, digest[:12])

	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", mediaType)
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Cache-Control", "public, max-age=300")
		header.Set("Vary", "Accept-Encoding")
		header.Set("ETag", etag)
		body := content
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			header.Set("Content-Encoding", "gzip")
			body = compressed.Bytes()
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}
}
