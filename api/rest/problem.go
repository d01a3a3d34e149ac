package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/internal/batch"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// These error codes come from HTTP routing, so package sale does not define them.
const (
	NotFound         sale.Code = "not_found"
	MethodNotAllowed sale.Code = "method_not_allowed"
)

// Codes returns every error code that an error response can have.
func Codes() []sale.Code {
	return []sale.Code{
		sale.Unauthenticated, sale.Forbidden,
		NotFound, sale.SaleNotFound, sale.ItemNotFound, sale.PoolNotFound, sale.OrderNotFound, sale.PaymentNotFound,
		sale.DrawNotFound, MethodNotAllowed,
		sale.SoldOut, sale.LimitReached, sale.PriceChanged, sale.SaleNotStarted, sale.SalePaused, sale.SaleEnded,
		sale.SaleExists, sale.ItemExists, sale.PoolExists, sale.WrongStatus, sale.OrderVersionChanged, sale.StockInUse,
		sale.ChangedSince, sale.TooManyPayments, sale.NotDrawn, sale.BuyerInUse,
		sale.CursorGone, sale.TooLarge, sale.InvalidRequest, sale.KeyReused, sale.RateLimited,
		sale.Internal, sale.Busy, sale.Unavailable,
	}
}

func statusOf(code sale.Code) int {
	switch code {
	case sale.InvalidRequest, sale.KeyReused:
		return http.StatusUnprocessableEntity
	case sale.Unauthenticated:
		return http.StatusUnauthorized
	case sale.Forbidden:
		return http.StatusForbidden
	case NotFound, sale.SaleNotFound, sale.ItemNotFound, sale.PoolNotFound, sale.OrderNotFound, sale.PaymentNotFound,
		sale.DrawNotFound:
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

// Problem returns the body of an error response: a "problem details" document, as RFC 9457 defines it.
func Problem(status int, code sale.Code, detail string) *wire.Problem {
	return &wire.Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// problemOf converts any error to the JSON body of an error response. The body includes the HTTP status.
func (r *Router) problemOf(err error) *wire.Problem {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem
	}
	refusal := r.publicError(err)
	problem := Problem(statusOf(refusal.Code), refusal.Code, refusal.Detail)
	problem.Availability = refusal.Availability
	problem.SKU = refusal.SKU
	problem.RetryAfter = refusal.RetryAfter
	return problem
}

var errOutcomeUnknown = &sale.Error{
	Code:   sale.Unavailable,
	Detail: "MySQL or Redis is unavailable, so the request may or may not have taken effect; send it again",
}

// publicError returns the error that the HTTP client is allowed to see. A [sale.Error] is returned unchanged, and
// [batch.ErrFull] becomes [sale.ErrBusy]. Any other error is treated as a failure of MySQL or Redis. That error is
// logged, and the client gets only a general message.
func (r *Router) publicError(err error) *sale.Error {
	if errors.Is(err, batch.ErrFull) {
		return sale.ErrBusy
	}
	if refusal, ok := errors.AsType[*sale.Error](err); ok {
		if refusal.Code == sale.Internal {
			r.log.Error("responding with 500 because of an internal error", "error", err)
		}
		return refusal
	}
	if !errors.Is(err, context.Canceled) {
		r.log.Warn("responding with 503 because MySQL or Redis is unavailable", "error", err)
	}
	return errOutcomeUnknown
}

// Fail sends the error to the client as an HTTP error response with a JSON body.
func (r *Router) Fail(w http.ResponseWriter, err error) { WriteProblem(w, r.problemOf(err)) }

// WriteProblem writes an error response to an http.ResponseWriter.
func WriteProblem(w http.ResponseWriter, problem *wire.Problem) {
	recordCode(w, problem)
	for name, values := range problem.GetHeaders() {
		w.Header()[name] = append(w.Header()[name], values...)
	}
	WithBuffer(func(buffer []byte) {
		body := wire.AppendProblem(buffer[:0], problem)
		Write(w, problem.Status, wire.ProblemType, body)
	})
}

// newError converts an error from the API framework (huma), such as a validation error, to Doorbuster's error format.
func newError(status int, message string, causes ...error) huma.StatusError {
	if details := fieldErrors(causes); len(details) > 0 {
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

// fieldErrors returns a message of the form "field: what is wrong" for each of the first few validation errors.
func fieldErrors(causes []error) []string {
	const shown = 5
	var messages []string
	for _, cause := range causes[:min(shown, len(causes))] {
		detail, ok := errors.AsType[*huma.ErrorDetail](cause)
		if !ok {
			continue
		}
		field := detail.Location
		for _, prefix := range []string{"body.", "header.", "query.", "path."} {
			field = strings.TrimPrefix(field, prefix)
		}
		messages = append(messages, Truncate(field)+": "+Truncate(detail.Message))
	}
	return messages
}

// TooLarge returns the error for a request body that is larger than limit bytes.
func TooLarge(limit int64) *wire.Problem {
	detail := fmt.Sprintf("the body is over the limit of %d bytes", limit)
	return Problem(http.StatusRequestEntityTooLarge, sale.TooLarge, detail)
}

// ErrNotJSON returns the error for a request whose Content-Type is not JSON.
func ErrNotJSON() *wire.Problem {
	return Problem(http.StatusUnsupportedMediaType, sale.InvalidRequest, "Content-Type must be application/json")
}

// Truncate shortens text from a request to at most 200 bytes, so that an error message can quote the text.
func Truncate(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), 200)], "")
}
