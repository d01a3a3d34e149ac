package codec

import (
	"fmt"
	"strings"

	"doorbuster/sale"
)

const entryVersion = "1"

// AppendChanges writes the body of a journal entry: a line with the version,
// then a line for each change.
func AppendChanges(b []byte, changes []sale.Change) []byte {
	b = append(b, entryVersion...)
	for i := range changes {
		c := &changes[i]
		b = append(append(b, '\n'), c.Kind...)
		b = text(text(b, string(c.By)), c.Note)
		switch {
		case c.Kind.OfOrder():
			b = text(text(number(b, c.Previous), c.Reference), c.Order.ID.Key())
			b = AppendOrder(append(b, '\t'), c.Order)
		case c.Settings != nil:
			b = AppendSettings(append(b, '\t'), *c.Settings)
		case c.Item != nil:
			b = number(appendItem(b, *c.Item), c.Delta)
		case c.Buyer != "":
			b = text(b, c.Buyer)
		}
	}
	return b
}

// Changes reads what [AppendChanges] wrote.
func Changes(slug, body string) ([]sale.Change, error) {
	version, body, _ := strings.Cut(body, "\n")
	if version != entryVersion {
		return nil, fmt.Errorf("journal version %.20q is unknown: %w", version, ErrMalformed)
	}
	changes := make([]sale.Change, 0, min(strings.Count(body, "\n")+1, sale.MaxEntryOrders))
	for line := range strings.SplitSeq(body, "\n") {
		f := fields{rest: line}
		changes = append(changes, f.change(slug))
		if err := f.end("a journal entry"); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

func (f *fields) change(slug string) sale.Change {
	c := sale.Change{Kind: sale.Kind(f.text()), By: sale.Actor(f.text()), Note: f.text()}
	switch c.Kind {
	case sale.SaleCreated, sale.SaleChanged:
		c.Settings = new(f.settings())
	case sale.ItemAdded, sale.ItemChanged, sale.StockChanged:
		c.Item, c.Delta = new(f.item()), f.number()
	case sale.BuyerBlocked, sale.BuyerUnblocked:
		c.Buyer = f.text()
		f.bad = f.bad || c.Buyer == ""
	case sale.SaleClosed:
	default:
		c.Previous, c.Reference = f.number(), f.text()
		c.Order = f.order(f.id(slug + "."))
		f.bad = f.bad || !c.Kind.OfOrder()
	}
	return c
}
