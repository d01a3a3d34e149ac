package wire

import (
	"net/http"

	"doorbuster/sale"
)

// ProblemType is the media type of a [Problem].
const ProblemType = "application/problem+json"

// Problem is the body of an error response: a "problem details" document, as RFC 9457 defines it.
//
//nolint:lll // a struct tag cannot be split over several lines
type Problem struct {
	Title        string            `json:"title"`
	Status       int               `json:"status"`
	Code         sale.Code         `json:"code"` // package rest adds the possible values to the OpenAPI schema
	Detail       string            `json:"detail" doc:"An explanation of the error for people to read. Programs should check the field 'code' instead."`
	Availability sale.Availability `json:"availability,omitzero" enum:"in_stock,held,sold_out" doc:"More detail for the error 'sold_out'. The value 'in_stock' means that a smaller quantity is available. 'held' means that no units are free now, but units in unpaid orders may go back on sale. 'sold_out' means that no units are left."`
	SKU          string            `json:"sku,omitzero" doc:"The SKU of the order line that caused the error. Present only if the request contained the field 'lines'."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType tells the API library huma to always send a problem with the media type [ProblemType]. The request's
// Accept header is ignored.
func (*Problem) ContentType(string) string { return ProblemType }

// GetHeaders returns the response headers that the problem's HTTP status requires.
func (p *Problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		return http.Header{"Retry-After": {"1"}}
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	}
	return nil
}
