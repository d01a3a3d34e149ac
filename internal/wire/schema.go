package wire

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/sale"
)

// The library huma generates the OpenAPI schemas from this package's struct tags. It treats a field with the tag
// "omitzero" as optional. The methods in this file add schema details that the tags do not describe.

// TransformSchema adds the list of event types to the OpenAPI schema.
func (Event) TransformSchema(_ huma.Registry, s *huma.Schema) *huma.Schema {
	field := s.Properties["type"]
	for _, kind := range sale.EventKinds() {
		field.Enum = append(field.Enum, string(kind))
	}
	field.PrecomputeMessages()
	return s
}

// Schema describes a [Removable] in OpenAPI as a nullable string.
func (Removable) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Nullable: true}
}

// Schema describes a [ShopChange] in OpenAPI as a nullable [Shop].
func (ShopChange) Schema(registry huma.Registry) *huma.Schema {
	schema := huma.SchemaFromType(registry, reflect.TypeFor[Shop]())
	schema.Nullable = true
	return schema
}
