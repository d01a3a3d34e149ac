package salefile

import (
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"doorbuster/internal/wire"
)

const (
	saleFields = "slug title currency starts_at ends_at limit_per_buyer payment_window_seconds payment_grace_seconds show_stock hidden paused items"
	itemFields = "sku name price price_minor stock limit_per_buyer paused"
)

// readDocument reads YAML, of which JSON is a part. It takes each value as it
// was typed, so that 00123 stays a SKU and 19.99 never becomes a float.
func (r *reader) readDocument(text string) {
	decoder := yaml.NewDecoder(strings.NewReader(joinSurrogates(text)))
	var document, another yaml.Node
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		r.fault(0, "it is empty")
		return
	case err != nil:
		r.fault(0, "it is neither YAML nor JSON: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		return
	}
	if err := decoder.Decode(&another); !errors.Is(err, io.EOF) && (err != nil || another.Content[0].Tag != "!!null") {
		r.fault(another.Line, "there is more after the sale; a file holds one")
	}
	f, items := r.mapping(document.Content[0], saleFields)
	if f == nil {
		return
	}
	r.Sale = wire.NewSale{
		Slug: f.text("slug", required), Title: f.text("title", optional), Currency: strings.ToUpper(f.text("currency", required)),
		StartsAt: f.time("starts_at"), EndsAt: f.time("ends_at"),
		LimitPerBuyer: f.count("limit_per_buyer", required), PaymentWindow: f.count("payment_window_seconds", required),
		ShowStock: f.flag("show_stock"), Hidden: f.flag("hidden"), Paused: f.flag("paused"),
	}
	if f.has("payment_grace_seconds") {
		r.Sale.PaymentGrace = new(f.count("payment_grace_seconds", required))
	}
	for _, node := range items {
		if r.full(node.Line) {
			break
		}
		if item, _ := r.mapping(node, itemFields); item != nil {
			r.addItem(item)
		}
	}
}

// mapping returns a node's fields, and the elements of its items.
func (r *reader) mapping(node *yaml.Node, known string) (f *fields, items []*yaml.Node) {
	var values map[string]yaml.Node
	if err := node.Decode(&values); err != nil && node.Kind == yaml.MappingNode {
		r.fault(node.Line, "%s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")), " "))
		return nil, nil
	} else if values == nil {
		r.fault(node.Line, "expected names with values, such as %s: …", strings.Fields(known)[0])
		return nil, nil
	}
	f = &fields{reader: r, line: node.Line, cells: map[string]cell{}}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, value := fieldName(key), values[key]
		if value.Alias != nil {
			value = *value.Alias
		}
		switch {
		case !slices.Contains(strings.Fields(known), name):
			r.fault(value.Line, "%.80q is not one of: %s", key, strings.ReplaceAll(known, " ", ", "))
		case f.has(name) || name == "items" && items != nil:
			r.fault(value.Line, "%s is given twice", name)
		case value.Tag == "!!null":
		case name == "items" && value.Kind == yaml.SequenceNode:
			items = value.Content
		case name == "items":
			r.fault(value.Line, "items must be a list")
		case value.Kind != yaml.ScalarNode:
			r.fault(value.Line, "%s must be a single value", name)
		default:
			f.cells[name] = cell{strings.TrimSpace(value.Value), value.Line}
		}
	}
	return f, items
}

var escapes = regexp.MustCompile(`\\u[dD][89abAB]\w\w\\u\w{4}|\\.`)

// joinSurrogates rewrites the one thing in JSON that YAML lacks: a character
// that is escaped as two halves.
func joinSurrogates(text string) string {
	if !jsontext.Value(text).IsValid() {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		if whole, err := jsontext.AppendUnquote(nil, `"`+escape+`"`); err == nil && len(escape) > 2 {
			return string(whole)
		}
		return escape
	})
}
