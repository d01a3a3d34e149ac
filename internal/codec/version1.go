package codec

import (
	"strings"

	"doorbuster/sale"
)

// Version 1 is a text format with one line for each record. Fields are separated by tabs and identified by position.
// Such records stay in the ledger forever, so the functions in this file must always accept exactly the same input as
// today.

func version1Settings(line string) (sale.Settings, error) {
	fields := tabReader{rest: line}
	s := fields.version1Settings()
	return s, fields.end()
}

func (t *tabReader) version1Settings() sale.Settings {
	s := sale.Settings{
		Slug:          t.text(),
		Title:         t.text(),
		Currency:      t.text(),
		StartsAt:      t.instant(),
		EndsAt:        t.instant(),
		LimitPerBuyer: t.number(),
		PaymentWindow: t.number(),
		PaymentGrace:  t.number(),
		ShowStock:     t.flag(),
		Hidden:        t.flag(),
		Paused:        t.flag(),
		Restored:      t.flag(),
		Rehearsal:     t.flag(),
		MaxLines:      1,
	}
	if s.Slug == "" || s.Currency == "" {
		t.malformed = true
	}
	return s
}

func (t *tabReader) version1Item() sale.Item {
	item := sale.Item{
		SKU:           t.text(),
		Name:          t.text(),
		Price:         t.number(),
		Stock:         t.number(),
		LimitPerBuyer: t.number(),
		Paused:        t.flag(),
	}
	if item.SKU == "" {
		t.malformed = true
	}
	return item
}

// version1Payments reads the payments of an order's row. Every field, including the first, is preceded by a tab.
func version1Payments(line string) ([]sale.Payment, error) {
	fields := tabReader{rest: line}
	if fields.text() != "" {
		return nil, ErrMalformed
	}
	payments := fields.version1Payments()
	return payments, fields.end()
}

func (t *tabReader) version1Payments() (payments []sale.Payment) {
	for !t.done && !t.malformed {
		p := sale.Payment{
			Reference: t.text(),
			Amount:    t.number(),
			Status:    sale.PaymentStatus(t.text()),
			Reason:    t.text(),
			At:        t.instant(),
		}
		if p.Reference == "" || p.Status == "" {
			t.malformed = true
		}
		payments = append(payments, p)
	}
	return payments
}

// version1Order reads an order from all the remaining fields.
func (t *tabReader) version1Order(id sale.OrderID) sale.Order {
	o := sale.Order{ID: id, Status: sale.Status(t.text())}
	line := sale.Line{Quantity: t.number(), SKU: t.text()}
	o.Buyer = t.text()
	o.Version = t.number()
	line.Price = t.number()
	o.Lines = sale.Lines{line}
	o.Currency = t.text()
	o.CreatedAt = t.instant()
	o.PayBy = t.instant()
	if !t.done {
		o.Reason = sale.Code(t.text())
		o.Payments = t.version1Payments()
	}
	if !isComplete(&o) {
		t.malformed = true
	}
	return o
}

// ReadVersion1GateOrder decodes an order that the gate stored in format version 1. It skips the record's first field,
// which links to the buyer's previous order.
func ReadVersion1GateOrder(id sale.OrderID, record string) (sale.Order, error) {
	fields := tabReader{rest: record}
	fields.text()
	o := fields.version1Order(id)
	return o, fields.end()
}

// version1Lines checks that the first line of text is the version number 1, and then calls the function "read" for each
// further line.
func version1Lines[T any](record string, read func(*tabReader) T) (all []T, err error) {
	lines, versioned := strings.CutPrefix(record, "1\n")
	if !versioned {
		return nil, ErrMalformed
	}
	for line := range strings.SplitSeq(lines, "\n") {
		fields := tabReader{rest: line}
		all = append(all, read(&fields))
		if err := fields.end(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func version1Task(payload string) ([]sale.Order, error) {
	return version1Lines(payload, func(t *tabReader) sale.Order {
		id := sale.OrderID(t.text())
		return t.version1Order(id)
	})
}

func version1Changes(slug, body string) ([]sale.Change, error) {
	return version1Lines(body, func(t *tabReader) sale.Change { return t.version1Change(slug) })
}

func (t *tabReader) version1Change(slug string) sale.Change {
	c := sale.Change{Kind: sale.Kind(t.text()), By: sale.Actor(t.text()), Note: t.text()}
	switch c.Kind {
	case sale.SaleCreated, sale.SaleChanged:
		c.Settings = new(t.version1Settings())
	case sale.ItemAdded, sale.ItemChanged, sale.StockChanged:
		c.Item = new(t.version1Item())
		c.Delta = t.number()
	case sale.BuyerBlocked, sale.BuyerUnblocked:
		c.Buyer = t.text()
	case sale.SaleClosed:
	default:
		c.Previous = t.number()
		c.Reference = t.text()
		id := sale.JoinOrderID(slug, t.text())
		c.Order = t.version1Order(id)
	}
	if !hasRequiredData(&c) {
		t.malformed = true
	}
	return c
}
