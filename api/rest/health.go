package rest

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

// OK is the body of a health check that has passed.
const OK = "ok\n"

// Healthy answers a health check that has passed.
func Healthy(w http.ResponseWriter, _ *http.Request) {
	Write(w, http.StatusOK, PlainText, []byte(OK))
}

// describeHealth lists the health checks. The listener answers them before a
// request gets here, since they must work while there is no router yet.
func (r *Router) describeHealth() {
	r.section = healthSection
	summaries := map[string]string{
		"healthz": "The process is alive",
		"readyz":  "The process has started and is not stopping",
	}
	text := map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}}
	for name, summary := range summaries {
		op := Public(Operation(name, "GET /"+name, summary))
		r.Plain(op, text, map[int]string{http.StatusOK: "It is. A store's outage does not change the answer"}, Healthy)
	}
}
