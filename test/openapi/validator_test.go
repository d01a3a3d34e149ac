// Package openapi_test checks real responses against the OpenAPI documents. Its validator is independent of the code
// that generates those documents.
package openapi_test

import (
	"encoding/json"
	"mime"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"doorbuster/test/rig"
)

// The type "description" contains the parts of an OpenAPI document that a client generator uses.
type description struct {
	Paths, Webhooks map[string]map[string]operation
	Components      struct{ Schemas map[string]schema }
}

type operation struct {
	Parameters  []parameter
	RequestBody message
	Responses   map[string]message
}

type parameter struct {
	In, Name string
	Required bool
}

type message struct {
	Headers map[string]parameter
	Content map[string]struct{ Schema schema }
}

type schema struct {
	Ref        string `json:"$ref"`
	Type       any    // a type name, or a list of type names
	Enum       []string
	Properties map[string]schema
}

// The type "listener" tests one HTTP server: the door or the admin server. It sends requests to the server, and checks
// every request and response against the server's OpenAPI document.
type listener struct {
	description
	t        *testing.T
	caller   rig.Caller
	routes   *http.ServeMux
	compiler *jsonschema.Compiler
	seen     map[string]bool // the responses received so far, keyed by "METHOD /path status"
}

const documentURL = "urn:doorbuster:openapi"

func newListener(t *testing.T, caller rig.Caller) *listener {
	l := &listener{
		t:        t,
		caller:   caller,
		routes:   http.NewServeMux(),
		compiler: jsonschema.NewCompiler(),
		seen:     map[string]bool{},
	}
	text := caller.Get("/openapi.json").Is("200").Body
	rig.Check(t, json.Unmarshal([]byte(text), &l.description))
	document := rig.Must(jsonschema.UnmarshalJSON(strings.NewReader(text)))(t)
	l.compiler.AssertFormat()
	rig.Check(t, l.compiler.AddResource(documentURL, document))
	for route := range l.operations() {
		l.routes.Handle(route, http.NotFoundHandler())
	}
	return l
}

// operations returns the document's operations, keyed by "METHOD /path".
func (l *listener) operations() map[string]operation {
	operations := map[string]operation{}
	for path, methods := range l.Paths {
		for method, op := range methods {
			operations[strings.ToUpper(method)+" "+path] = op
		}
	}
	return operations
}

// do sends a request. It checks that the response has the given outcome (an HTTP status or an error code) and matches
// the OpenAPI document.
func (l *listener) do(outcome, request, body string, headers ...string) rig.Reply {
	l.t.Helper()
	reply := l.caller.Do(request, body, headers...).Is(outcome)
	l.check(request, body, headers, reply)
	return reply
}

func (l *listener) check(request, body string, headers []string, reply rig.Reply) {
	l.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	sent := httptest.NewRequestWithContext(l.t.Context(), method, target, nil)
	_, route := l.routes.Handler(sent)
	op := l.operations()[route]

	status := strconv.Itoa(reply.Status)
	if reply.Status >= http.StatusBadRequest {
		status = "default"
	}
	response, described := op.Responses[status]
	if !described {
		l.t.Errorf("%s: the status %d is not in the OpenAPI document", request, reply.Status)
		return
	}
	l.seen[route+" "+status] = true
	for name, header := range response.Headers {
		if header.Required && reply.Header.Get(name) == "" {
			l.t.Errorf("%s: the response lacks the required header %s", request, name)
		}
	}
	for _, name := range []string{"Location", "ETag", "Retry-After"} {
		if _, described := response.Headers[name]; !described && reply.Header.Get(name) != "" {
			l.t.Errorf("%s: the response header %s is not in the OpenAPI document", request, name)
		}
	}
	l.checkBody(request+": the response", response, reply.Header.Get("Content-Type"), reply.Body)

	contentType := "application/json"
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if name == "Content-Type" {
			contentType = value
		} else {
			l.checkParameter(request, op, "header", name)
		}
	}
	if status != "default" && body != "" {
		l.checkBody(request+": the request", op.RequestBody, contentType, body)
	}
	for name := range sent.URL.Query() {
		l.checkParameter(request, op, "query", name)
	}
}

func (l *listener) checkParameter(request string, op operation, in, name string) {
	l.t.Helper()
	for _, p := range op.Parameters {
		if p.In == in && p.Name == name {
			return
		}
	}
	l.t.Errorf("%s: the parameter %s is not in the OpenAPI document", request, name)
}

func (l *listener) checkBody(what string, described message, contentType, body string) {
	l.t.Helper()
	if body == "" && len(described.Content) == 0 {
		return
	}
	mediaType, _, _ := mime.ParseMediaType(contentType)
	content, found := described.Content[mediaType]
	if !found {
		l.t.Errorf("%s has the media type %q, which is not in the OpenAPI document", what, mediaType)
		return
	}
	if !strings.HasSuffix(mediaType, "json") {
		return
	}
	if content.Schema.Ref == "" {
		l.t.Fatalf("%s has no named schema", what)
	}
	validator := rig.Must(l.compiler.Compile(documentURL + content.Schema.Ref))(l.t)
	value := rig.Must(jsonschema.UnmarshalJSON(strings.NewReader(body)))(l.t)
	if err := validator.Validate(value); err != nil {
		l.t.Errorf("%s does not match its schema: %v\n%s", what, err, body)
	}
}

// The method "finish" sends an invalid request to every operation, to get an error response. It then checks that the
// test has received every response that the OpenAPI document lists.
func (l *listener) finish() {
	l.t.Helper()
	l.do("200", "GET /healthz", "")
	l.do("200", "GET /readyz", "")
	// No request can make a health check return an error. So mark the two error responses as seen, to exempt them from
	// the coverage check below.
	l.seen["GET /healthz default"] = true
	l.seen["GET /readyz default"] = true

	anonymous := rig.Caller{T: l.t, URL: l.caller.URL}
	unknown := strings.NewReplacer("{", "no-", "}", "")
	for route, op := range l.operations() {
		request := unknown.Replace(route)
		l.check(request, "", nil, anonymous.Do(request, ""))
		for status := range op.Responses {
			if !l.seen[route+" "+status] {
				l.t.Errorf("no request of this test got the documented response %s of %s", status, route)
			}
		}
	}
}
