package salefile

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxYAMLMarks is enough for the maximum number of items, even if every item has every field.
	maxYAMLMarks   = 200_000
	maxMappingKeys = 100
)

// checkValueCount refuses a text that may contain too many values. The YAML parser needs about 200 bytes of memory for
// each value, and has no limit of its own. Every value and every comment needs a punctuation mark, so the number of
// these marks limits the number of values.
func checkValueCount(text string) error {
	marks := 0
	for _, mark := range []string{
		",", ":", "[", "{", "?", "#", "- ", "-\t", "-\n", "-\u0085", "-\u2028", "-\u2029",
	} {
		marks += strings.Count(text, mark)
	}
	if marks > maxYAMLMarks {
		return fmt.Errorf("the file has too many values; a sale file can contain at most %d commas, colons and "+
			"similar marks; if the sale has many items, put the items into an item file", maxYAMLMarks)
	}
	return nil
}

// checkMappings refuses a document in which a mapping has too many keys, or has the same key twice. The YAML library
// would create an error message for every pair of equal keys, and would do so again for every alias of the mapping.
func checkMappings(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		if len(node.Content) > 2*maxMappingKeys {
			return errorAt(node.Line, fmt.Errorf("there are more than %d fields here; "+
				`if the fields belong to several items, start each item with "- "`, maxMappingKeys))
		}
		lines := map[string]int{}
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if first, seen := lines[key.Value]; seen {
				return errorAt(key.Line, fmt.Errorf("the field %.80q is already defined in line %d", key.Value, first))
			}
			lines[key.Value] = key.Line
		}
	}
	for _, child := range node.Content {
		if err := checkMappings(child); err != nil {
			return err
		}
	}
	return nil
}
