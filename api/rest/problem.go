package rest

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/internal/batch"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// The codes that only HTTP gives rise to.
const (
	NotFound         sale.Code = "not_found"
	MethodNotAllowed sale.Code = "method_not_allowed"
)

func statusOf(code sale.Code) int {
	switch code {
	case sale.InvalidRequest, sale.KeyReused:
		return http.StatusUnprocessableEntity
	case sale.Unauthenticated:
		return http.StatusUnauthorized
	case sale.Forbidden:
		return http.StatusForbidden
	case NotFound, sale.SaleNotFound, sale.ItemNotFound, sale.OrderNotFound, sale.PaymentNotFound:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case sale.CursorGone:
		return http.StatusGone
	case sale.TooLarge:
		return http.StatusRequestEntityTooLarge
	case sale.RateLimited:
		return http.StatusTooManyRequests
	case sale.Internal:
		return http.StatusInternalServerError
	case sale.Busy, sale.Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusConflict
	}
}

// Problem returns a problem document.
func Problem(status int, code sale.Code, detail string) *wire.Problem {
	return &wire.Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// problemOf is where every error becomes a status. One that is no refusal has
// come from a store: the caller learns only that, and the log gets the cause.
func (r *Router) problemOf(err error) *wire.Problem {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem
	}
	refusal, ok := errors.AsType[*sale.Error](err)
	switch {
	case errors.Is(err, batch.ErrFull):
		refusal = sale.ErrBusy
	case !ok:
		if !errors.Is(err, context.Canceled) {
			r.log.Warn("answering 503: a store is unavailable", "error", err)
		}
		refusal = &sale.Error{Code: sale.Unavailable, Detail: "a store did not answer, so the outcome is unknown; send the same request again"}
	case refusal.Code == sale.Internal:
		r.log.Error("answering 500", "error", err)
	}
	problem := Problem(statusOf(refusal.Code), refusal.Code, refusal.Detail)
	problem.Availability = refusal.Availability
	return problem
}

// Fail answers with the error's problem document.
func (r *Router) Fail(w http.ResponseWriter, err error) { WriteProblem(w, r.problemOf(err)) }

// WriteProblem answers with a problem document.
func WriteProblem(w http.ResponseWriter, problem *wire.Problem) {
	record(w, problem)
	for name, values := range problem.GetHeaders() {
		w.Header()[name] = append(w.Header()[name], values...)
	}
	WithScratch(func(buffer []byte) { Write(w, problem.Status, problemJSON, wire.AppendProblem(buffer[:0], problem)) })
}

// newError words what huma finds wrong with a request.
func newError(status int, message string, causes ...error) huma.StatusError {
	const shown = 5
	var details []string
	for _, cause := range causes[:min(shown, len(causes))] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			field := detail.Location
			for _, prefix := range []string{"body.", "header.", "query.", "path."} {
				field = strings.TrimPrefix(field, prefix)
			}
			details = append(details, Clip(field)+": "+Clip(detail.Message))
		}
	}
	if len(details) > 0 {
		message = strings.Join(details, "; ")
	}
	switch status {
	case http.StatusRequestEntityTooLarge:
		return Problem(status, sale.TooLarge, message)
	case http.StatusUnsupportedMediaType:
		return ErrNotJSON()
	case http.StatusInternalServerError:
		return Problem(status, sale.Internal, message)
	}
	return Problem(status, sale.InvalidRequest, message)
}

// ErrNotJSON refuses a body of another media type.
func ErrNotJSON() *wire.Problem {
	return Problem(http.StatusUnsupportedMediaType, sale.InvalidRequest, "Content-Type must be application/json")
}

// Clip shortens text that came from the caller, for use in a detail.
func Clip(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), 200)], "")
}
