package rest

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/internal/wire"
)

// Responses describes an operation's responses in OpenAPI, by HTTP status.
type Responses = map[string]*huma.Response

// Content returns the OpenAPI description of a JSON body of type T.
func Content[T any](r *Router) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{JSON: {Schema: schema[T](r)}}
}

func schema[T any](r *Router) *huma.Schema {
	return r.API.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// Param returns the OpenAPI description of a string parameter in a request's path, query or headers.
func Param(in, name string, required bool, description string) *huma.Param {
	return &huma.Param{
		In:          in,
		Name:        name,
		Required:    required,
		Description: description,
		Schema:      &huma.Schema{Type: huma.TypeString},
	}
}

// Header returns the OpenAPI description of a response header.
func Header(required bool, description string) *huma.Header {
	return &huma.Header{Required: required, Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
}

// withProblem returns the given success responses plus the default error response. Every operation has that error
// response.
func (r *Router) withProblem(successes Responses) Responses {
	responses := Responses{"default": {
		Description: "An error. The field `code` identifies the error, and `detail` explains its cause.",
		Headers: map[string]*huma.Header{
			"Retry-After": Header(false, "The number of seconds to wait before you retry. Sent with 429 and 503."),
		},
		Content: map[string]*huma.MediaType{wire.ProblemType: {Schema: schema[wire.Problem](r)}},
	}}
	maps.Copy(responses, successes)
	return responses
}

// describeCodes adds every error code, with its HTTP status, to the OpenAPI schema of [wire.Problem].
func (r *Router) describeCodes() {
	problem := r.API.OpenAPI().Components.Schemas.SchemaFromRef(schema[wire.Problem](r).Ref)
	field := problem.Properties["code"]
	lines := []string{"The error code. Programs should use it to identify the error. Existing codes do not change, " +
		"but a later release may add new codes. The list shows the HTTP status of each code. " +
		"`invalid_request` may also come with the status 400, 408 or 415.\n"}
	for _, code := range Codes() {
		field.Enum = append(field.Enum, string(code))
		lines = append(lines, fmt.Sprintf("- `%s`: %d", code, statusOf(code)))
	}
	field.Description = strings.Join(lines, "\n")
	field.PrecomputeMessages()
}
