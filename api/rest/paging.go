package rest

import (
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/sale"
)

// A page of a list has DefaultLimit entries, unless the caller asks for another number up to MaxLimit.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)

// Page contains the query parameters of a paged list, for an operation that is added with [Route].
type Page struct {
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000" doc:"The maximum number of entries in a page"`
	After string `query:"after" doc:"The value of 'next' in the previous page, if there was one"`
}

// PageParams describes the parameters "limit" and "after", for a handler that parses the request itself. The argument
// is a sentence that says what happens without a limit.
func PageParams(withoutLimit string) []*huma.Param {
	limit := Param("query", "limit", false, "The maximum number of entries in a page. "+withoutLimit)
	limit.Schema = &huma.Schema{Type: huma.TypeInteger, Minimum: new(1.0), Maximum: new(float64(MaxLimit))}
	after := Param("query", "after", false, "The value of 'next' in the previous page, if there was one")
	return []*huma.Param{limit, after}
}

// ParseLimit validates the query parameter "limit". If the text is empty, the result is [DefaultLimit].
func ParseLimit(text string) (int, error) {
	if text == "" {
		return DefaultLimit, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > MaxLimit {
		return 0, sale.Errorf(sale.InvalidRequest, "limit must be a whole number from 1 to %d", MaxLimit)
	}
	return limit, nil
}
