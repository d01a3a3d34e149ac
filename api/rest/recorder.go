package rest

import (
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Recorder notes how a request was answered.
type Recorder struct {
	http.ResponseWriter
	status int
	code   sale.Code
}

// WriteHeader notes the status, and sends it.
func (r *Recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an [http.ResponseController] reach the connection.
func (r *Recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// Outcome returns a problem's code, or else the status. It does not allocate for
// the statuses that a crowd gets.
func (r *Recorder) Outcome() string {
	switch {
	case r.code != "":
		return string(r.code)
	case r.status == 0 || r.status == http.StatusOK:
		return "200"
	case r.status == http.StatusAccepted:
		return "202"
	}
	return strconv.Itoa(r.status)
}

// Outcomes returns what [Recorder.Outcome] may be for a request to the door's API.
func Outcomes() []string {
	outcomes := []string{"200", "202", "304"}
	for _, code := range Codes() {
		outcomes = append(outcomes, string(code))
	}
	return outcomes
}

// recordCode notes a problem's code, if w is a [Recorder].
func recordCode(w http.ResponseWriter, problem *wire.Problem) {
	if recorder, ok := w.(*Recorder); ok {
		recorder.code = problem.Code
	}
}

// recordProblem does the same for the answers that huma writes, and leaves them unchanged.
func recordProblem(ctx huma.Context, _ string, answer any) (any, error) {
	if problem, ok := answer.(*wire.Problem); ok {
		_, w := humago.Unwrap(ctx)
		recordCode(w, problem)
	}
	return answer, nil
}
