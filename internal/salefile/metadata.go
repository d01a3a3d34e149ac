package salefile

import (
	"regexp"

	"go.yaml.in/yaml/v3"

	"doorbuster/sale"
)

// readMetadata reads the metadata of a sale or an item from YAML or JSON.
func (r *reader) readMetadata(node *yaml.Node) map[string]string {
	var values map[string]string
	if len(node.Content) > 2*sale.MaxMetadataKeys {
		r.fault(node.Line, "metadata has too many keys; the maximum is %d", sale.MaxMetadataKeys)
	} else if node.Decode(&values) != nil {
		r.fault(node.Line, `metadata must contain different keys with one value each, such as "seller: acme"`)
	}
	return values
}

// metadataHeading matches the heading of a column with one key of the items' metadata, such as "metadata.seller".
var metadataHeading = regexp.MustCompile(`(?i)^metadata\s*[.:]\s*(\S.*)$`)

// findMetadataColumns returns the table's columns for metadata, by key.
func (r *reader) findMetadataColumns(t *table, columns []column) map[string]column {
	byKey := map[string]column{}
	for _, c := range columns {
		match := metadataHeading.FindStringSubmatch(c.heading)
		switch {
		case match == nil:
			continue
		case byKey[match[1]].heading != "":
			r.fault(t.header.line, "two columns have the heading %.80q; rename one of them", c.heading)
		case len(byKey) == sale.MaxMetadataKeys:
			r.fault(t.header.line, "there are too many columns for metadata; the maximum is %d", sale.MaxMetadataKeys)
			return byKey
		}
		byKey[match[1]] = c
	}
	return byKey
}

// metadataOf returns the metadata in a row. Empty cells are left out.
func (t *table) metadataOf(r row) map[string]string {
	values := map[string]string{}
	for key, c := range t.metadata {
		// A workbook's cell is read like a name, which keeps the text that the user sees.
		if text := t.cellAt(r, "name", c.index).text; text != "" {
			values[key] = text
		}
	}
	return values
}
