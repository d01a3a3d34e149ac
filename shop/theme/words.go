package theme

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the setting time_zone must also work on a machine that has no time zone database

	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"

	"github.com/bojanz/currency"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/language"
)

// Words contains the shop's texts, and formats times and money for its language.
type Words struct {
	// Kit replaces texts of the storefront kit.
	Kit map[string]string

	texts map[string]string
	zone  *time.Location
	money *currency.Formatter
}

// The method "read" adds the texts of a words.yml. The first file defines which texts exist.
func (w *Words) read(content []byte) error {
	var file struct {
		Kit   map[string]string
		Texts map[string]string `yaml:",inline"`
	}
	if err := yaml.Unmarshal(content, &file); err != nil {
		return fmt.Errorf(`%w; write each line as name: "text"`, err)
	}
	if w.texts == nil {
		w.texts, w.Kit = file.Texts, file.Kit
	}
	maps.Copy(w.Kit, file.Kit)
	for name, text := range file.Texts {
		if _, known := w.texts[strings.ToLower(name)]; !known {
			return fmt.Errorf("the shop has no text with the name %.80q", name)
		}
		w.texts[strings.ToLower(name)] = text
	}
	tag, err := language.Parse(w.texts["language"])
	if err != nil {
		return errors.New("language must be a language tag, such as de or en-GB")
	}
	w.texts["language"] = tag.String()
	w.money = currency.NewFormatter(currency.NewLocale(tag.String()))
	if w.zone, err = time.LoadLocation(w.texts["time_zone"]); err != nil {
		return errors.New("time_zone must be the name of a time zone, such as Europe/Berlin")
	}
	return nil
}

// Text returns the text with the given name. The further arguments are pairs of a placeholder's name and its value.
func (w *Words) Text(name string, values ...string) string {
	pairs := slices.Clone(values)
	for i := 0; i < len(pairs); i += 2 {
		pairs[i] = "{" + pairs[i] + "}"
	}
	return strings.NewReplacer(pairs...).Replace(w.texts[name])
}

// Time formats a time in the shop's time zone.
func (w *Words) Time(t time.Time) string { return t.In(w.zone).Format(w.texts["time_format"]) }

// Money formats an amount that is given in minor units.
func (w *Words) Money(minor int64, code string) string {
	amount, err := currency.NewAmountFromInt64(minor, code)
	if err != nil {
		return money.Format(minor, code) // the currency has been withdrawn
	}
	return w.money.Format(amount)
}

// Line is one row of an order's summary.
type Line struct{ Name, Amount string }

// OrderLine describes one line of an order.
func (w *Words) OrderLine(itemName string, line wire.Line, code string) Line {
	return Line{Name: fmt.Sprintf("%d × %s", line.Quantity, itemName), Amount: w.Money(line.Quantity*line.Price, code)}
}

// PaymentLines describes what the buyer has paid for an order, and how much of that goes back. The argument
// saleShipping is the sale's present shipping cost.
func (w *Words) PaymentLines(o wire.Order, saleShipping int64) (lines []Line) {
	var paid, due, refunded, unusedDue, unusedRefunded int64
	for _, p := range o.Payments {
		if p.Reason != "" && (o.Status == sale.Unpaid || o.Status == sale.Confirmed) {
			unusedDue, unusedRefunded = unusedDue+p.Due, unusedRefunded+p.Refunded
		} else {
			paid, due, refunded = paid+p.Amount, due+p.Due, refunded+p.Refunded
		}
	}
	shipping := paidShipping(o, paid, refunded, saleShipping)
	for _, sum := range []struct {
		name   string
		amount int64
	}{
		{"shipping", shipping}, {"paid", paid}, {"refunded", refunded}, {"to_be_refunded", due},
		{"unused_refunded", unusedRefunded}, {"unused_to_be_refunded", unusedDue},
	} {
		if sum.amount > 0 {
			lines = append(lines, Line{Name: w.Text(sum.name), Amount: w.Money(sum.amount, o.Currency)})
		}
	}
	return lines
}

// paidShipping returns the shipping cost that the buyer has paid for a confirmed order, or 0 if that cost is unknown.
// The order does not store the shipping cost, but the buyer has paid that cost beyond the order's total.
func paidShipping(o wire.Order, paid, refunded, saleShipping int64) int64 {
	beyondTotal := paid + o.Balance - o.Total
	switch {
	case o.Status != sale.Confirmed:
		return 0
	case refunded == 0:
		return beyondTotal
	case saleShipping == beyondTotal || saleShipping == beyondTotal-refunded:
		// The amount beyond the total also contains each price difference that was refunded. The order does not say
		// which refunds those were, and the sale's shipping cost may have changed. So use that cost only if it fits
		// exactly, with none or all of the refunds as price differences.
		return saleShipping
	}
	return 0
}

// RefundReason says why an order could not use a payment. It returns "" if the order has used the payment.
func (w *Words) RefundReason(p wire.Payment) string { return w.Text("refund_" + p.Reason) }
