package wire

import (
	"maps"
	"slices"

	"doorbuster/sale"
)

// Texts is a JSON object whose values are strings, such as the field "metadata" of a request. The values are pointers,
// so that a JSON null can be detected and refused. With plain strings, a null would be read as "".
type Texts map[string]*string

// TextsOf converts a map of strings. The result is nil if the map is empty.
func TextsOf(values map[string]string) Texts {
	if len(values) == 0 {
		return nil
	}
	texts := make(Texts, len(values))
	for key, value := range values {
		texts[key] = &value
	}
	return texts
}

// The method "Metadata" validates t and converts it to the stored format, which is a JSON object with sorted keys.
func (t Texts) Metadata() (sale.Metadata, error) {
	if len(t) == 0 {
		return "", nil
	}
	if err := sale.CheckMetadata(t); err != nil {
		return "", err
	}
	object := make([]byte, 0, 512)
	before := "{"
	for _, key := range slices.Sorted(maps.Keys(t)) {
		object = appendText(object, before, key)
		object = appendText(object, ":", *t[key])
		before = ","
	}
	return sale.Metadata(append(object, '}')), nil
}

// optional converts an optional field of a request. The result is nil if the field is absent.
func optional[From, To any](field *From, convert func(From) (To, error)) (*To, error) {
	if field == nil {
		return nil, nil
	}
	converted, err := convert(*field)
	return &converted, err
}
