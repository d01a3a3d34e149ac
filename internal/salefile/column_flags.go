package salefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Choices has the headings that the user has named, by field. An empty heading says
// that no column has the field.
type Choices map[string]string

// columnFields returns the fields that a table may have a column for.
func columnFields() []string { return strings.Fields(itemFields + " currency") }

func isRequired(field string) bool { return field == "sku" || field == "price" || field == "stock" }

// ParseChoices reads the values of --column, such as price=Flash price.
func ParseChoices(flags []string) (Choices, error) {
	choices := Choices{}
	for _, flag := range flags {
		name, heading, hasHeading := strings.Cut(flag, "=")
		field := fieldName(name)
		heading = strings.TrimSpace(heading)
		switch {
		case !hasHeading:
			return nil, fmt.Errorf(`--column %q needs a field and a heading, as in price="Flash price"`, flag)
		case !slices.Contains(columnFields(), field):
			return nil, fmt.Errorf("--column: %q is not one of: %s", name, strings.Join(columnFields(), ", "))
		case choices.has(field):
			return nil, fmt.Errorf("--column: %s is given twice", field)
		case heading == "" && isRequired(field):
			return nil, fmt.Errorf("--column: %s needs a heading", field)
		}
		choices[field] = heading
	}
	if choices["price"] != "" && choices["price_minor"] != "" {
		return nil, errors.New("--column: give price or price_minor, not both")
	}
	return choices, nil
}

func (c Choices) has(field string) bool {
	_, chosen := c[field]
	return chosen
}

// decides reports whether the choices leave nothing to find for a field. A heading
// for one form of the price rules out the other.
func (c Choices) decides(field string) bool {
	isPrice := field == "price" || field == "price_minor"
	return c.has(field) || isPrice && c["price"]+c["price_minor"] != ""
}

// flagFor writes the flag that chooses a heading, ready to be pasted into a shell.
func flagFor(field, heading string) string {
	heading = singleSpaced(heading)
	if strings.ContainsAny(heading, "$`\"\\!") {
		return fmt.Sprintf("--column %s='%s'", field, strings.ReplaceAll(heading, "'", `'\''`))
	}
	return fmt.Sprintf(`--column %s="%s"`, field, heading)
}
