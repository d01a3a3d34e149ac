package wire

import (
	"net/http"

	"doorbuster/sale"
)

// ProblemType is the media type of a [Problem].
const ProblemType = "application/problem+json"

// Problem is an error as RFC 9457 has it.
type Problem struct {
	Title        string            `json:"title"`
	Status       int               `json:"status"`
	Code         sale.Code         `json:"code"` // its values are listed by package rest
	Detail       string            `json:"detail" doc:"The cause, for people"`
	Availability sale.Availability `json:"availability,omitzero" enum:"in_stock,held,sold_out"` // see schema.go
	SKU          string            `json:"sku,omitzero" doc:"For a request with lines: the one that is refused"`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns the media type, whatever was negotiated.
func (*Problem) ContentType(string) string { return ProblemType }

// GetHeaders returns the headers that go with the status.
func (p *Problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		return http.Header{"Retry-After": {"1"}}
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	}
	return nil
}
