package rest_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"doorbuster/api/rest"
)

func TestAPanicIsAProblemDocumentOnEveryKindOfRoute(t *testing.T) {
	router := rest.New(rest.Config{Log: slog.New(slog.DiscardHandler)})
	native := rest.WithResponses(rest.Operation("native", "GET /native/{name}", ""), nil, nil)
	router.Native(native, func(*fasthttp.RequestCtx, string) error { panic("a secret") })
	router.HandleFunc("GET /adapted", func(http.ResponseWriter, *http.Request) { panic("a secret") })

	routes := map[string]string{
		"/native/a":   "GET /native/{name}",
		"/native/%61": "GET /native/{name}",
		"/adapted":    "GET /adapted",
	}
	for path, route := range routes {
		var ctx fasthttp.RequestCtx
		ctx.Request.SetRequestURI(path)
		served := router.Serve(&ctx)
		if served != (rest.MetricLabels{Route: route, Outcome: "internal"}) {
			t.Errorf("%s is counted as %+v", path, served)
		}
		response := ctx.Response.String()
		if !strings.HasPrefix(response, "HTTP/1.1 500") || strings.Contains(response, "secret") {
			t.Errorf("%s returned %s", path, response)
		}
	}
}
