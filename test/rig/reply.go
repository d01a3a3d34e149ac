package rig

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/internal/wire"
)

// Reply is a whole answer. Its status is 0 if none came.
type Reply struct {
	t      testing.TB
	Status int
	Header http.Header
	Body   string
}

// Problem returns the problem document in the reply, or the zero one if the reply is none.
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

// Outcome returns a problem's code, or else the status, as in "202".
func (r Reply) Outcome() string {
	if code := r.Problem().Code; code != "" {
		return string(code)
	}
	return strconv.Itoa(r.Status)
}

// Is ends the test unless the reply has this outcome.
func (r Reply) Is(outcome string) Reply {
	r.t.Helper()
	if r.Outcome() != outcome {
		r.t.Fatalf("got %d %.600s, want %s", r.Status, r.Body, outcome)
	}
	return r
}

// Says fails the test unless the reply is a problem whose detail has each of the parts in it.
func (r Reply) Says(parts ...string) Reply {
	r.t.Helper()
	Contains(r.t, r.Problem().Detail, parts...)
	return r
}

// Has fails the test unless the reply's JSON has the values of want, as [HasJSON] compares them.
func (r Reply) Has(want string) Reply {
	r.t.Helper()
	HasJSON(r.t, r.Body, want)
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

// Time returns a time that a reply has as text.
func Time(t testing.TB, text string) time.Time {
	t.Helper()
	return Must(time.Parse(time.RFC3339, text))(t)
}
