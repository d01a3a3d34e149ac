package rest

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/sale"
)

const healthSection = "Health"

// Section starts a new section (an OpenAPI tag) of the API documentation. Operations that are added after this call
// appear in that section, in the order in which they are added.
func (r *Router) Section(name, description string) {
	r.section = name
	r.API.OpenAPI().Tags = append(r.API.OpenAPI().Tags, &huma.Tag{Name: name, Description: description})
}

// addToSection puts an operation into the current section. The operation also gets a sequence number, in the OpenAPI
// extension "x-position". The /docs page sorts by that number, because an OpenAPI document does not define a sequence
// for its paths.
func (r *Router) addToSection(_ *huma.OpenAPI, op *huma.Operation) {
	r.operations = append(r.operations, op)
	op.Tags = []string{r.section}
	op.Extensions = map[string]any{"x-position": len(r.operations)}
}

// Examples contains the example values that the /docs page shows in its request forms.
type Examples struct {
	// Bodies maps an operation ID to an example request body.
	Bodies map[string]string
	// Parameters maps a parameter name to an example value. To set an example for one operation only, use a key of the
	// form "<operation ID> <parameter name>".
	Parameters map[string]string
}

// SharedExamples returns the example parameters that the door and the admin API both use, so that their examples refer
// to the same sale and the same order.
func SharedExamples() map[string]string {
	const slug, buyer, key = "example", "example-buyer", "first-try"
	return map[string]string{
		"sale":            slug,
		"buyer":           buyer,
		"Idempotency-Key": key,
		"id":              string(sale.NewOrderID(slug, buyer, key)),
	}
}

// AddExamples adds the examples to the OpenAPI document. It also adds the document's last section, which is for health
// checks. Call AddExamples after all operations have been added.
func (r *Router) AddExamples(examples Examples) {
	r.Section(healthSection, "Health checks for load balancers.")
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
