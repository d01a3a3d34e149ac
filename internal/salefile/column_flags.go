package salefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ColumnChoices maps a field to the column heading that the user chose for it with --column. An empty heading means
// that the file has no column for that field.
type ColumnChoices map[string]string

// columnFields returns the names of all fields that can be read from a column.
func columnFields() []string { return strings.Fields(itemValues + " currency") }

func isRequired(field string) bool { return field == "sku" || field == "price" || field == "stock" }

// ParseColumnFlags parses the values of the --column flags. Each value has the form FIELD=HEADING, such as "price=Flash
// price".
func ParseColumnFlags(flags []string) (ColumnChoices, error) {
	choices := ColumnChoices{}
	for _, flag := range flags {
		name, heading, hasHeading := strings.Cut(flag, "=")
		field := fieldName(name)
		heading = strings.TrimSpace(heading)
		switch {
		case !hasHeading:
			return nil, fmt.Errorf(`--column %q needs a field and a heading, as in price="Flash price"`, flag)
		case !slices.Contains(columnFields(), field):
			return nil, fmt.Errorf("--column: %q is not one of the supported fields: %s",
				name, strings.Join(columnFields(), ", "))
		case choices.has(field):
			return nil, fmt.Errorf("--column: the field %s is given twice", field)
		case heading == "" && isRequired(field):
			return nil, fmt.Errorf("--column: %s needs a heading, because it is a required field", field)
		}
		choices[field] = heading
	}
	if choices["price"] != "" && choices["price_minor"] != "" {
		return nil, errors.New("--column: choose a column for either price or price_minor, not both")
	}
	return choices, nil
}

func (c ColumnChoices) has(field string) bool {
	_, chosen := c[field]
	return chosen
}

// The method "decides" reports whether the user's --column flags already determine the column for the field. If so, the
// caller must not detect the column from the headings. The fields "price" and "price_minor" are alternatives, so
// choosing a column for either field decides both.
func (c ColumnChoices) decides(field string) bool {
	isPrice := field == "price" || field == "price_minor"
	return c.has(field) || isPrice && c["price"]+c["price_minor"] != ""
}

// flagFor returns the --column flag that selects the heading for the field. The flag is quoted for pasting into a
// shell.
func flagFor(field, heading string) string {
	heading = singleSpaced(heading)
	if strings.ContainsAny(heading, "$`\"\\!") {
		return fmt.Sprintf("--column %s='%s'", field, strings.ReplaceAll(heading, "'", `'\''`))
	}
	return fmt.Sprintf(`--column %s="%s"`, field, heading)
}
