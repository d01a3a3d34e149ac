package rig

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"doorbuster/internal/wire"
)

// Caller sends requests to one listener, with one bearer token.
type Caller struct {
	T           testing.TB
	URL, Bearer string
}

// Reply is a whole answer. Its status is 0 if none came.
type Reply struct {
	t      testing.TB
	Status int
	Header http.Header
	Body   string
}

// Do sends a request, given as "METHOD /path". Headers are "Name: value".
func (c Caller) Do(route, body string, headers ...string) Reply {
	c.T.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := Must(http.NewRequestWithContext(c.T.Context(), method, c.URL+path, strings.NewReader(body)))(c.T)
	if c.Bearer != "" {
		request.Header.Set("Authorization", "Bearer "+c.Bearer)
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Reply{t: c.T, Body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{t: c.T, Body: err.Error()}
	}
	return Reply{c.T, response.StatusCode, response.Header, string(text)}
}

// Get reads a path.
func (c Caller) Get(path string, headers ...string) Reply {
	c.T.Helper()
	return c.Do("GET "+path, "", headers...)
}

// Outcome returns a problem's code, or else the status, as in "202".
func (r Reply) Outcome() string {
	var problem wire.Problem
	if r.Header.Get("Content-Type") == wire.ProblemType && json.Unmarshal([]byte(r.Body), &problem) == nil && problem.Status == r.Status {
		return string(problem.Code)
	}
	return strconv.Itoa(r.Status)
}

// Is ends the test unless the reply has this outcome, and the parts in its body.
func (r Reply) Is(outcome string, parts ...string) Reply {
	r.t.Helper()
	if r.Outcome() != outcome {
		r.t.Fatalf("got %d %.600s, want %s", r.Status, r.Body, outcome)
	}
	Contains(r.t, r.Body, parts...)
	return r
}

// Decode returns the document in a successful reply.
func Decode[T any](r Reply) (document T) {
	r.t.Helper()
	if r.Status/100 != 2 {
		r.t.Fatalf("got %d %.600s, want a success", r.Status, r.Body)
	}
	Check(r.t, json.Unmarshal([]byte(r.Body), &document, json.RejectUnknownMembers(true)))
	return document
}

// Order returns the order in the reply.
func (r Reply) Order() wire.Order {
	r.t.Helper()
	return Decode[wire.Order](r)
}

// Tally counts replies by their outcome.
func Tally(replies []Reply) map[string]int {
	counts := map[string]int{}
	for _, r := range replies {
		counts[r.Outcome()]++
	}
	return counts
}

// JSON returns a value's encoding.
func JSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
