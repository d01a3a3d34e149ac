package rest

import (
	"embed"
	"encoding/json"
	"io/fs"

	swagger "github.com/swaggo/files/v2"
)

//go:embed docs.html docs.js
var docs embed.FS

// ContentSecurityPolicy is the value of the Content-Security-Policy header for our web pages. With this policy, a page
// cannot load anything from another host, cannot run inline scripts, and cannot be shown in a frame.
const ContentSecurityPolicy = "default-src 'self'; img-src 'self' data:; " +
	"style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"

// JavaScript is the media type of a script.
const JavaScript = "text/javascript; charset=utf-8"

func (r *Router) serveDocs() {
	contentOf := func(files fs.FS, name string) func() ([]byte, error) {
		return func() ([]byte, error) { return fs.ReadFile(files, name) }
	}
	description := func() ([]byte, error) { return json.Marshal(r.API.OpenAPI()) }
	r.HandleFile("/openapi.json", File{MediaType: JSON, Content: description})
	r.HandleFile("/docs", File{
		MediaType: "text/html; charset=utf-8",
		Content:   contentOf(docs, "docs.html"),
		Headers:   map[string]string{"Content-Security-Policy": ContentSecurityPolicy},
	})
	r.HandleFile("/docs/docs.js", File{MediaType: JavaScript, Content: contentOf(docs, "docs.js")})
	const script, styles = "swagger-ui-bundle.js", "swagger-ui.css"
	r.HandleFile("/docs/"+script, File{MediaType: JavaScript, Content: contentOf(swagger.FS, script)})
	r.HandleFile("/docs/"+styles, File{MediaType: "text/css; charset=utf-8", Content: contentOf(swagger.FS, styles)})
}
