package rest

import (
	"embed"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	swagger "github.com/swaggo/files/v2"

	"doorbuster/internal/wire"
)

//go:embed docs.html docs.js
var docs embed.FS

// OwnHostOnly is a content security policy under which a page can load nothing
// from another host, run no inline script, and not be framed.
const OwnHostOnly = "default-src 'self'; img-src 'self' data:; " +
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
		w.Header().Set("Content-Security-Policy", OwnHostOnly)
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

// Content describes a JSON body of type T.
func Content[T any](r *Router) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{"application/json": {Schema: schema[T](r)}}
}

func schema[T any](r *Router) *huma.Schema {
	return r.API.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// Param describes a string in the path, the query or a header.
func Param(in, name string, required bool, description string) *huma.Param {
	return &huma.Param{
		In:          in,
		Name:        name,
		Required:    required,
		Description: description,
		Schema:      &huma.Schema{Type: "string"},
	}
}

// Plain adds an operation whose handler reads the request itself. Each of the
// statuses answers with the content.
func (r *Router) Plain(
	op huma.Operation, content map[string]*huma.MediaType, statuses map[int]string, handler http.HandlerFunc,
) {
	problem := map[string]*huma.MediaType{wire.ProblemType: {Schema: schema[wire.Problem](r)}}
	op.Responses = map[string]*huma.Response{"default": {Description: "Error", Content: problem}}
	for status, description := range statuses {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: description, Content: content}
	}
	r.API.OpenAPI().AddOperation(&op)
	r.HandleFunc(op.Method+" "+op.Path, handler)
}
