package rest

import (
	"embed"
	"encoding/json"
	"net/http"
	"sync"

	swagger "github.com/swaggo/files/v2"
)

//go:embed docs.html docs.js
var docs embed.FS

// ContentSecurityPolicy is the value of the Content-Security-Policy header for our web pages. With this policy, a page
// cannot load anything from another host, cannot run inline scripts, and cannot be shown in a frame.
const ContentSecurityPolicy = "default-src 'self'; img-src 'self' data:; " +
	"style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"

func (r *Router) serveDocs() {
	description := sync.OnceValues(func() ([]byte, error) { return json.Marshal(r.API.OpenAPI()) })
	r.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		body, err := description()
		if err != nil {
			r.Fail(w, err)
			return
		}
		Write(w, http.StatusOK, JSON, body)
	})
	r.HandleFunc("GET /docs", func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Security-Policy", ContentSecurityPolicy)
		http.ServeFileFS(w, req, docs, "docs.html")
	})
	r.HandleFunc("GET /docs/docs.js", func(w http.ResponseWriter, req *http.Request) {
		http.ServeFileFS(w, req, docs, "docs.js")
	})
	for _, name := range []string{"swagger-ui.css", "swagger-ui-bundle.js"} {
		r.HandleFunc("GET /docs/"+name, func(w http.ResponseWriter, req *http.Request) {
			http.ServeFileFS(w, req, swagger.FS, name)
		})
	}
}
