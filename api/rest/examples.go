package rest

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/sale"
)

const healthSection = "Health"

// Section begins a part of the description. It has the operations that are added from now on, in their order.
func (r *Router) Section(name, description string) {
	r.section = name
	r.API.OpenAPI().Tags = append(r.API.OpenAPI().Tags, &huma.Tag{Name: name, Description: description})
}

// addToSection puts an operation into the current section. The page sorts by x-position, since paths have no order.
func (r *Router) addToSection(_ *huma.OpenAPI, op *huma.Operation) {
	r.operations = append(r.operations, op)
	op.Tags = []string{r.section}
	op.Extensions = map[string]any{"x-position": len(r.operations)}
}

// Examples is what the page at /docs fills its forms with.
type Examples struct {
	// Bodies are by the id of their operation.
	Bodies map[string]string
	// Parameters are by their name, or by their operation's id, a space and their name.
	Parameters map[string]string
}

// SharedExamples returns the parameters by which both listeners' examples are about one sale and one order.
func SharedExamples() map[string]string {
	const slug, buyer, key = "example", "example-buyer", "first-try"
	return map[string]string{
		"sale":            slug,
		"buyer":           buyer,
		"Idempotency-Key": key,
		"id":              string(sale.NewOrderID(slug, buyer, key)),
	}
}

// AddExamples ends the description.
func (r *Router) AddExamples(examples Examples) {
	r.Section(healthSection, "For load balancers.")
	for _, op := range r.operations {
		for _, p := range op.Parameters {
			for _, name := range []string{p.Name, op.OperationID + " " + p.Name} {
				if example := examples.Parameters[name]; example != "" {
					p.Example = example
				}
			}
		}
		if op.RequestBody == nil {
			continue
		}
		for mediaType, content := range op.RequestBody.Content {
			content.Example = examples.Bodies[op.OperationID]
			if mediaType == JSON {
				content.Example = json.RawMessage(examples.Bodies[op.OperationID])
			}
		}
	}
}
