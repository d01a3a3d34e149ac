package salefile

import (
	"fmt"
	"regexp"
	"strings"

	"doorbuster/internal/money"
)

var (
	// regularHeading matches headings such as "List price", which mean the regular price if the file also has a column
	// of reduced prices.
	regularHeading = regexp.MustCompile(`^((list|retail|normal|base|standard|full|original)_?price|regular` +
		`|(normal|listen|verkaufs)?preis|(prix|precio|prezzo|preço)(_normale?)?|prijs|pris)$`)
	// formerHeading matches the heading of a recommended price or an earlier price. Such a column is used as the
	// regular price only if the file has no better column.
	formerHeading = regexp.MustCompile(`^((rrp|msrp|uvp|was|old)(_price)?|(recommended|suggested)_retail_price)$`)
	// foreignOfferWord is like [offerWord], for some other languages.
	foreignOfferWord = regexp.MustCompile(`aktion|angebot|sonder|rabatt|reduziert|oferta|offerta|soldé|aanbieding`)
	// onOfferHeading matches the heading of a column that says whether the reduced price applies, such as "On Sale".
	onOfferHeading = regexp.MustCompile(`^(is_)?on_?(sale|offer|promotion|special)$`)
)

// offerColumns describes the columns that belong with a column of reduced prices, such as "Sale price". The value is
// zero unless the user has chosen such a column.
type offerColumns struct {
	field   string // "price" or "price_minor"
	regular column // not filled unless the table has exactly one column of regular prices
	onOffer column // the column that says whether the reduced price applies; has no heading if there is none
}

func (r *reader) findOfferColumns(t *table, columns []column) offerColumns {
	field := "price"
	if r.items.Columns["price_minor"] != "" {
		field = "price_minor"
	}
	chosen, hasColumn := t.columns[field]
	if !hasColumn || chosen.certain || regularHeading.MatchString(r.priceKey(chosen)) {
		return offerColumns{}
	}
	unused := filter(columns, func(c column) bool { return !t.reads(c) || c == t.columns["regular_price"] })
	regular := r.regularColumns(field, filter(unused, func(c column) bool { return c.filled }))
	key := keyOf(chosen.heading)
	if len(regular) == 0 && !offerWord.MatchString(key) && !foreignOfferWord.MatchString(key) {
		return offerColumns{}
	}
	offer := offerColumns{field: field}
	if len(regular) == 1 && !money.MentionsOtherCurrency(regular[0].heading, r.Sale.Currency) {
		offer.regular = regular[0]
	}
	// A column such as "On Sale" describes the shop's own offers. It says nothing about a column such as "Flash price",
	// which the user has probably added for this sale.
	for _, c := range unused {
		match := onOfferHeading.FindStringSubmatch(keyOf(c.heading))
		if match != nil && strings.Contains(key, match[2]) {
			offer.onOffer = c
		}
	}
	return offer
}

// regularColumns returns the columns that most likely contain the regular price.
func (r *reader) regularColumns(field string, columns []column) []column {
	regular := filter(
		columns,
		func(c column) bool { return c.certain && strings.TrimPrefix(c.field, "regular_") == field },
	)
	for _, pattern := range []*regexp.Regexp{regularHeading, formerHeading} {
		if len(regular) == 0 && field == "price" {
			regular = filter(columns, func(c column) bool { return pattern.MatchString(r.priceKey(c)) })
		}
	}
	return regular
}

// priceKey returns the column's heading in snake case, without the sale's currency and words such as "incl. VAT".
func (r *reader) priceKey(c column) string {
	return strings.Join(priceWordsOf(c.heading, r.Sale.Currency), "_")
}

func (o offerColumns) uses(c column) bool { return o.field != "" && (c == o.regular || c == o.onOffer) }

// fallBackToRegular uses the row's regular price if the item is not on offer. Many programs export the reduced price 0
// for such an item. The result is an error message if the item's price is not certain, and "" otherwise.
//
// An empty cell has this meaning only in the export of a known shop system. In other tables, an empty cell is a missing
// price, so that --skip-incomplete can leave out the items that are not on offer.
func (o offerColumns) fallBackToRegular(t *table, r row, f *fields) string {
	if o.field == "" {
		return ""
	}
	isOnOffer := true
	if o.onOffer.heading != "" {
		text := t.cellAt(r, "on_offer", o.onOffer.index).text
		var isKnown bool
		if isOnOffer, isKnown = parseYesOrNo(text); !isKnown {
			return fmt.Sprintf("the column %.80q contains %.80q, so it is not clear whether the reduced price "+
				"applies; write yes or no", o.onOffer.heading, text)
		}
	}
	offered, err := f.numberReader(o.field).Price(f.text(o.field, optional), f.reader.Sale.Currency)
	isZero := err == nil && offered == 0
	isEmptyInExport := !f.has(o.field) && t.export.offerKey == keyOf(t.columns[o.field].heading)
	switch {
	case isOnOffer && !isZero && !isEmptyInExport:
		return ""
	case !o.regular.filled:
		return o.noRegularPrice(t, f, isZero)
	case t.sheet != nil:
		if problem := t.cellProblem(r, o.field, o.regular); problem != "" {
			return problem
		}
	}
	f.cells[o.field] = t.cellAt(r, o.field, o.regular.index)
	if f.has(o.field) {
		f.reader.noteRow(f.line, "there is no reduced price, so the regular price is used")
	}
	return ""
}

// noRegularPrice returns the error message for an item that is not on offer, in a table whose regular prices are
// unknown.
func (o offerColumns) noRegularPrice(t *table, f *fields, isZero bool) string {
	if !f.has(o.field) {
		return "" // the caller handles a missing price
	}
	cause := fmt.Sprintf("the column %.80q does not say yes", o.onOffer.heading)
	if isZero {
		cause = fmt.Sprintf("the column %.80q contains 0", t.columns[o.field].heading)
	}
	return fmt.Sprintf("%s, so the item is not on offer, but it is not clear which column has the regular price; "+
		"give exactly one column the heading %q and put the regular prices in it (0 for a free item), "+
		"or remove this row", cause, o.field)
}
