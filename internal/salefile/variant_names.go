package salefile

import (
	"regexp"
	"slices"
	"strings"

	"doorbuster/sale"
)

var (
	// variantHeading matches the heading of a column that names a product's variant, such as "Variation Name".
	variantHeading = regexp.MustCompile(`^((product_|item_)?(variant|variation)(_name|_title)?|option_?\d?(_value)?)$`)
	// attributeHeading matches the heading of a column in which variants often differ.
	attributeHeading = regexp.MustCompile(`^(size|colou?r|material|style|flavou?r|scent|length|width|fit)$`)
	// defaultVariant matches the names that shop systems give to the only variant of a product.
	defaultVariant = regexp.MustCompile(`(?i)^(regular|default|default title|standard)$`)
	// wholeNumber also matches the scientific notation in which a spreadsheet saves a long number.
	wholeNumber = regexp.MustCompile(`^\d+$|^\d[.,]\d+E\+\d+$`)
)

// variantColumns describes the columns that distinguish the variants of one product, such as "10 cm" and "15 cm". The
// values in these columns are added to the product's name. The zero value adds nothing.
type variantColumns struct {
	variants   []column       // the columns that name a variant
	attributes []column       // the columns such as "Size", which are used only if several rows have the same name
	products   map[int]string // the product's name for each row, by line number
	rowsByName map[string]int // the number of rows that have each product's name
}

// findVariantColumns finds the variant columns of a table that no known shop system has exported. The known shop
// systems have their own rules.
func (r *reader) findVariantColumns(t *table, columns []column) variantColumns {
	name := t.columns["name"]
	if t.export.system != "" || !name.filled {
		return variantColumns{}
	}
	unused := filter(columns, func(c column) bool { return c.filled && !t.reads(c) })
	withHeading := func(pattern *regexp.Regexp) []column {
		const maxColumns = 5
		found := filter(unused, func(c column) bool { return pattern.MatchString(keyOf(c.heading)) })
		return found[:min(len(found), maxColumns)]
	}
	variants := slices.DeleteFunc(withHeading(variantHeading), t.containsIDs)
	v := variantColumns{variants: variants, products: map[int]string{}, rowsByName: map[string]int{}}
	product := ""
	hasSharedName := false
	for _, row := range t.rows {
		// Some programs write the product's name only in the row of the first variant.
		written := t.cellAt(row, "name", name.index).text
		if written != "" || len(valuesIn(row, v.variants)) == 0 {
			product = written
		}
		if product != "" {
			v.products[row.line] = product
			v.rowsByName[product]++
			hasSharedName = hasSharedName || v.rowsByName[product] > 1
		}
	}
	if hasSharedName && len(v.variants) == 0 {
		v.attributes = withHeading(attributeHeading)
	}
	return v
}

// containsIDs reports whether a column seems to contain IDs, which mean nothing to a buyer. Such a column has only
// whole numbers, and at least one of the numbers is too long to be a size or a year.
func (t *table) containsIDs(c column) bool {
	const minIDDigits = 5
	longest := 0
	for _, r := range t.rows {
		value := keptAsText.ReplaceAllString(r.cell(c.index), "$1$2")
		if value != "" && !wholeNumber.MatchString(value) {
			return false
		}
		longest = max(longest, len(value))
	}
	return longest >= minIDDigits
}

func (v variantColumns) uses(c column) bool {
	return slices.Contains(v.variants, c) || slices.Contains(v.attributes, c)
}

// completeName adds the row's variant to the item's name.
func (v variantColumns) completeName(r row, f *fields) {
	product := v.products[r.line]
	if product == "" {
		return
	}
	options := valuesIn(r, v.variants)
	if v.rowsByName[product] > 1 {
		options = append(options, valuesIn(r, v.attributes)...)
	} else {
		options = slices.DeleteFunc(options, func(option string) bool {
			return defaultVariant.MatchString(option) || strings.HasSuffix(" "+product, " "+option)
		})
	}
	if !f.has("name") {
		f.reader.noteRow(f.line, "the variant has no product name, so the product name from the row above is used")
	}
	name := variantName(product, options)
	if len(options) == 1 && strings.HasPrefix(options[0]+" ", product+" ") {
		name = options[0] // the variant's name already includes the product's name
	}
	if name != product && sale.CheckText("name", singleSpaced(name)) != nil {
		f.reader.noteRow(f.line, "the variant is not added to the name, because the name would be too long or invalid")
		name = product
	}
	f.set("name", name)
}

// valuesIn returns the row's non-empty cells in the given columns.
func valuesIn(r row, columns []column) (values []string) {
	for _, c := range columns {
		if value := r.cell(c.index); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// variantName returns the name of a product's variant, such as "Parka - S / Moss".
func variantName(product string, options []string) string {
	if product == "" || len(options) == 0 {
		return product
	}
	return product + " - " + strings.Join(options, " / ")
}
