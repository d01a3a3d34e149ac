package wire

import (
	"math"
	"net/http"
	"strconv"
	"time"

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
	Code         sale.Code         `json:"code"` // the Go package "rest" lists the possible codes in the OpenAPI schema
	Detail       string            `json:"detail" doc:"An explanation of the error for people to read. Programs should check the field 'code' instead."`
	Availability sale.Availability `json:"availability,omitzero" enum:"in_stock,held,sold_out" doc:"If an order is refused because too few units are free, this field says what is left. 'in_stock': some units are free, but fewer than requested. 'held': no units are free now, but units in unpaid orders may go back on sale. 'sold_out': no units are left. The field belongs to the error code 'sold_out'."`
	SKU          string            `json:"sku,omitzero" doc:"The SKU of the order line that caused the error. Present only if the request contained the field 'lines'."`

	RetryAfter time.Duration `json:"-"` // sent as a header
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
		seconds := max(1, int(math.Ceil(p.RetryAfter.Seconds())))
		return http.Header{"Retry-After": {strconv.Itoa(seconds)}}
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	}
	return nil
}
