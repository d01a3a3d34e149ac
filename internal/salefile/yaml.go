package salefile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// These constants list the field names that are allowed in each part of a sale file, separated by spaces.
const (
	saleFields = "slug title currency starts_at ends_at limit_per_buyer " +
		"payment_window_seconds payment_grace_seconds max_lines buyer_metadata show_stock hidden paused " +
		"waiting_list draw_at early_starts_at early_scope description image_url listed metadata " +
		"limits shop pools items"
	// itemValues lists the fields of an item that can also be a column of an item file.
	itemValues = "sku name price price_minor stock limit_per_buyer paused pools " +
		"image_url regular_price regular_price_minor"
	itemFields  = itemValues + " metadata"
	limitFields = "by units series required"
	shopFields  = "ship_to shipping shipping_minor"
	poolFields  = "name stock"
)

// readDocument reads a sale from YAML or JSON (the YAML parser accepts both). readDocument uses the original text of
// each value, so that the SKU 00123 keeps its zeros and the price 19.99 never becomes a float.
func (r *reader) readDocument(file io.Reader) error {
	text, err := readSaleText(file)
	if err != nil {
		return err
	}
	text = withPlainSpaces(joinSurrogates(text))
	if err := checkValueCount(text); err != nil {
		return err
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document yaml.Node
	err = decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return errors.New("the file is empty")
	}
	if err != nil {
		return fmt.Errorf("the file is not valid YAML or JSON: %.400s%s",
			strings.TrimPrefix(err.Error(), "yaml: "), lookalikeHint(text, 1))
	}
	if err := checkMappings(&document); err != nil {
		return err
	}
	r.checkNothingFollows(decoder)

	f := r.readMapping(document.Content[0], saleFields)
	if f == nil || f.refuseClippedValues() {
		return nil
	}
	r.Sale = settingsOf(f)
	r.readLimits(f.list("limits"))
	r.readShop(f.shop)
	r.readPools(f.list("pools"))
	for _, node := range f.list("items") {
		if !r.checkItemLimit(node.Line) || r.hasTooManyFaults() {
			break
		}
		if item := r.readMapping(node, itemFields); item != nil {
			r.addItem(item)
		}
	}
	return nil
}

// checkNothingFollows reports an error if the file contains a second YAML document. An empty second document is
// allowed, because a file may end with "---".
func (r *reader) checkNothingFollows(decoder *yaml.Decoder) {
	var next yaml.Node
	err := decoder.Decode(&next)
	if errors.Is(err, io.EOF) {
		return
	}
	if err != nil || next.Content[0].Tag != "!!null" {
		r.fault(next.Line, "there is more content after the sale; a file may contain only one sale")
	}
}

// settingsOf reads the sale's settings, without its items and pools.
func settingsOf(f *fields) wire.NewSale {
	s := wire.NewSale{
		Slug:          f.text("slug", required),
		Title:         f.text("title", optional),
		Description:   f.text("description", optional),
		ImageURL:      f.text("image_url", optional),
		Listed:        f.flag("listed"),
		Metadata:      wire.TextsOf(f.metadata),
		Currency:      f.currency(),
		StartsAt:      f.time("starts_at", required),
		EndsAt:        f.time("ends_at", required),
		LimitPerBuyer: f.count("limit_per_buyer", required),
		PaymentWindow: f.count("payment_window_seconds", required),
		BuyerMetadata: f.flag("buyer_metadata"),
		WaitingList:   f.flag("waiting_list"),
		DrawAt:        f.time("draw_at", optional),
		EarlyStartsAt: f.time("early_starts_at", optional),
		EarlyScope:    f.text("early_scope", optional),
		ShowStock:     f.flag("show_stock"),
		Hidden:        f.flag("hidden"),
		Paused:        f.flag("paused"),
	}
	if f.has("payment_grace_seconds") {
		s.PaymentGrace = new(f.count("payment_grace_seconds", required))
	}
	if f.has("max_lines") {
		s.MaxLines = new(f.count("max_lines", required))
	}
	return s
}

func (r *reader) readLimits(nodes []*yaml.Node) {
	for i, node := range nodes {
		if i == sale.MaxLimits {
			r.fault(node.Line, "there are too many limits; a sale can have at most %d", sale.MaxLimits)
			return
		}
		if f := r.readMapping(node, limitFields); f != nil && !f.refuseClippedValues() {
			r.Sale.Limits = append(r.Sale.Limits, wire.Limit{
				By:       strings.ToLower(f.folded("by", required)),
				Units:    f.count("units", required),
				Series:   f.text("series", optional),
				Required: f.flag("required"),
			})
		}
	}
}

// readMapping returns the fields of a YAML mapping. The parameter "known" lists the allowed field names, separated by
// spaces. If the node is not a valid mapping, readMapping adds an error to r.Faults and returns nil.
func (r *reader) readMapping(node *yaml.Node, known string) *fields {
	knownNames := strings.Fields(known)
	var values map[string]yaml.Node
	if err := node.Decode(&values); err != nil && node.Kind == yaml.MappingNode {
		message := strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")
		r.fault(node.Line, "%s", singleSpaced(clip(message)))
		return nil
	}
	if values == nil {
		r.fault(node.Line, `expected field names with values, such as "%s: …"%s`,
			knownNames[0], lookalikeHint(node.Value, node.Line))
		return nil
	}
	f := &fields{reader: r, line: node.Line, cells: map[string]cell{}, lists: map[string][]*yaml.Node{}}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name := fieldName(clip(key))
		value := values[key]
		if value.Alias != nil {
			value = *value.Alias
		}
		mayBeList := name == "items" || name == "pools" || name == "limits" || name == "ship_to"
		switch {
		case !slices.Contains(knownNames, name):
			r.fault(value.Line, "%.80q is not one of the supported fields: %s", key, strings.Join(knownNames, ", "))
		case f.has(name) || f.lists[name] != nil:
			r.fault(value.Line, "%s is given twice", name)
		case name == "shop":
			f.shop = &value
		case value.Tag == "!!null": // a null value counts as a missing field
		case name == "metadata":
			f.metadata = r.readMetadata(&value)
		case mayBeList && value.Kind == yaml.SequenceNode:
			f.lists[name] = value.Content
		case mayBeList && value.Kind != yaml.ScalarNode:
			r.fault(value.Line, "%s must be a list", name)
		case value.Kind != yaml.ScalarNode:
			r.fault(value.Line, "%s must be a single value, not a list or an object", name)
		case name == "description": // a description may be longer than other values, and the sale checks its length
			f.cells[name] = cell{text: strings.TrimFunc(value.Value, isInvisible), line: value.Line}
		default:
			f.cells[name] = cell{text: clip(strings.TrimFunc(value.Value, isInvisible)), line: value.Line}
		}
	}
	return f
}

// The regexp "escapes" matches a UTF-16 surrogate pair in JSON, such as \ud83d\ude00. It also matches any other
// backslash together with the next character. So an escaped backslash (\\) is consumed as a whole, and its second
// character is never mistaken for the start of a surrogate pair.
var escapes = regexp.MustCompile(`\\u[dD][89abAB]\w\w\\u\w{4}|\\.`)

// joinSurrogates replaces each escaped UTF-16 surrogate pair in JSON text with the actual character. JSON allows these
// pairs, for example for emoji, but the YAML parser rejects the pairs.
func joinSurrogates(text string) string {
	if !jsontext.Value(text).IsValid() {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		isPair := len(escape) > 2
		if !isPair {
			return escape
		}
		whole, err := jsontext.AppendUnquote(nil, `"`+escape+`"`)
		if err != nil {
			return escape
		}
		return string(whole)
	})
}
