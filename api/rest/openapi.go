package rest

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/internal/wire"
)

// Responses describes an operation's answers, by status.
type Responses = map[string]*huma.Response

// Content describes a JSON body of type T.
func Content[T any](r *Router) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{JSON: {Schema: schema[T](r)}}
}

func schema[T any](r *Router) *huma.Schema {
	return r.API.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// Param describes a string in a request's path, query or headers.
func Param(in, name string, required bool, description string) *huma.Param {
	return &huma.Param{
		In:          in,
		Name:        name,
		Required:    required,
		Description: description,
		Schema:      &huma.Schema{Type: huma.TypeString},
	}
}

// Header describes a header of an answer.
func Header(required bool, description string) *huma.Header {
	return &huma.Header{Required: required, Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
}

// withProblem returns the responses, and the problem that any operation may answer with.
func (r *Router) withProblem(successes Responses) Responses {
	responses := Responses{"default": {
		Description: "A problem, whose code says which",
		Headers:     map[string]*huma.Header{"Retry-After": Header(false, "With 429 and 503: the seconds to wait")},
		Content:     map[string]*huma.MediaType{wire.ProblemType: {Schema: schema[wire.Problem](r)}},
	}}
	maps.Copy(responses, successes)
	return responses
}

// describeCodes lists the codes in the problem's schema.
func (r *Router) describeCodes() {
	problem := r.API.OpenAPI().Components.Schemas.SchemaFromRef(schema[wire.Problem](r).Ref)
	field := problem.Properties["code"]
	lines := []string{"Stable, for programs. A later release may add more. Each has this status, " +
		"but for invalid_request, which may also have 400, 408 or 415:\n"}
	for _, code := range Codes() {
		field.Enum = append(field.Enum, string(code))
		lines = append(lines, fmt.Sprintf("- `%s`: %d", code, statusOf(code)))
	}
	field.Description = strings.Join(lines, "\n")
	field.PrecomputeMessages()
}
