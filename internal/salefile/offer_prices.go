package salefile

import (
	"regexp"
	"slices"
	"strings"

	"doorbuster/internal/money"
)

var (
	// regularHeading matches headings such as "List price", which mean the regular price if the file also has a column
	// of reduced prices.
	regularHeading = regexp.MustCompile(`^(list|retail|normal|base|standard|full|original)_?price$`)
	// onOfferHeading matches the heading of a column that says whether the reduced price applies, such as "On Sale".
	onOfferHeading = regexp.MustCompile(`^(is_)?on_?(sale|offer|promotion|special)$`)
)

// offerColumns describes the columns that belong with a column of reduced prices, such as "Sale price". The value is
// zero unless the user has chosen such a column, and the table also has one column of regular prices.
type offerColumns struct {
	field   string // "price" or "price_minor"
	regular column
	onOffer column // the column that says whether the reduced price applies; not filled if there is no such column
}

func (r *reader) findOfferColumns(t *table, columns []column) offerColumns {
	field := "price"
	if r.items.Columns["price_minor"] != "" {
		field = "price_minor"
	}
	chosen, hasColumn := t.columns[field]
	if !hasColumn || chosen.certain || regularHeading.MatchString(keyOf(chosen.heading)) {
		return offerColumns{}
	}
	unused := filter(columns, func(c column) bool { return c.filled && !t.reads(c) })
	regular := filter(unused, func(c column) bool { return c.certain && c.field == field })
	if len(regular) == 0 && field == "price" {
		regular = filter(unused, func(c column) bool { return regularHeading.MatchString(keyOf(c.heading)) })
	}
	if len(regular) != 1 || money.MentionsOtherCurrency(regular[0].heading, r.Sale.Currency) {
		return offerColumns{}
	}
	offer := offerColumns{field: field, regular: regular[0]}
	// A column such as "On Sale" describes the shop's own offers. It says nothing about a column such as "Flash price",
	// which the user has probably added for this sale.
	for _, c := range unused {
		match := onOfferHeading.FindStringSubmatch(keyOf(c.heading))
		if match != nil && strings.Contains(keyOf(chosen.heading), match[2]) {
			offer.onOffer = c
		}
	}
	return offer
}

func (o offerColumns) uses(c column) bool { return o.field != "" && (c == o.regular || c == o.onOffer) }

// fallBackToRegular uses the row's regular price if the item is not on offer. Many programs export the reduced price 0
// for such an item.
//
// An empty cell has this meaning only in the export of a known shop system. In other tables, an empty cell is a missing
// price, so that --skip-incomplete can leave out the items that are not on offer.
func (o offerColumns) fallBackToRegular(t *table, r row, f *fields) {
	if o.field == "" {
		return
	}
	onOffer := ""
	if o.onOffer.filled {
		onOffer = strings.ToLower(r.cell(o.onOffer.index))
	}
	offered, err := f.numberReader(o.field).Price(f.text(o.field, optional), f.reader.Sale.Currency)
	isZero := err == nil && offered == 0
	isEmptyInExport := !f.has(o.field) && t.export.offerKey == keyOf(t.columns[o.field].heading)
	isSwitchedOff := slices.Contains([]string{"no", "n", "false", "0"}, onOffer)
	if !isZero && !isEmptyInExport && !isSwitchedOff {
		return
	}
	if t.sheet != nil {
		if problem := t.cellProblem(r, o.field, o.regular); problem != "" {
			f.reader.fault(f.line, "%s", problem)
			return
		}
	}
	f.cells[o.field] = t.cellAt(r, o.field, o.regular.index)
	if f.has(o.field) {
		f.reader.noteRow(f.line, "there is no reduced price, so the regular price is used")
	}
}
