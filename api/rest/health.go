package rest

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

// OK is the response body of a successful health check.
const OK = "ok\n"

// Healthy writes the response of a successful health check.
func Healthy(w http.ResponseWriter, _ *http.Request) {
	Write(w, http.StatusOK, PlainText, []byte(OK))
}

// describeHealth adds the health checks to the OpenAPI document, but adds no handlers. The HTTP server answers the
// checks itself, because they must also work during startup, before the router exists.
func (r *Router) describeHealth() {
	r.section = healthSection
	summaries := map[string]string{
		"healthz": "Check that the process is running",
		"readyz":  "Check that the process has started and is not shutting down",
	}
	text := map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}}
	for name, summary := range summaries {
		op := Public(Operation(name, "GET /"+name, summary))
		const passed = "The check has passed. This check passes even while MySQL or Redis is unavailable."
		r.HandleWithResponses(op, text, map[int]string{http.StatusOK: passed}, Healthy)
	}
}
