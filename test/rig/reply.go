package rig

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/internal/wire"
)

// Reply is a complete HTTP response. If the request failed without a response, Status is 0 and Body is the error.
type Reply struct {
	t      testing.TB
	Route  string // the request's method and path
	Status int
	Header http.Header
	Body   string
}

// Problem returns the error document in the reply. It returns the zero value if the reply is not an error document.
func (r Reply) Problem() wire.Problem {
	if r.Header.Get("Content-Type") != wire.ProblemType {
		return wire.Problem{}
	}
	var problem wire.Problem
	if err := json.Unmarshal([]byte(r.Body), &problem); err != nil || problem.Status != r.Status {
		return wire.Problem{}
	}
	return problem
}

// Outcome returns the error code if the reply is an error document, and otherwise the HTTP status, such as "202".
func (r Reply) Outcome() string {
	if code := r.Problem().Code; code != "" {
		return string(code)
	}
	return strconv.Itoa(r.Status)
}

// The method "Is" stops the test if the reply's error code or HTTP status (see [Reply.Outcome]) differs from "outcome".
func (r Reply) Is(outcome string) Reply {
	r.t.Helper()
	if r.Outcome() != outcome {
		r.t.Fatalf("got %d %.600s, want %s", r.Status, r.Body, outcome)
	}
	return r
}

// Says fails the test unless the reply is an error document whose detail contains each of the parts.
func (r Reply) Says(parts ...string) Reply {
	r.t.Helper()
	Contains(r.t, r.Problem().Detail, parts...)
	return r
}

// Has fails the test unless the reply's JSON contains the values in "want". See [HasJSON] for the rules.
func (r Reply) Has(want string) Reply {
	r.t.Helper()
	HasJSON(r.t, r.Body, want)
	return r
}

// Decode decodes the JSON body of a reply. It stops the test if the status is not 2xx or the body has unknown fields.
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

// Time parses an RFC 3339 time from a reply.
func Time(t testing.TB, text string) time.Time {
	t.Helper()
	return Must(time.Parse(time.RFC3339, text))(t)
}
