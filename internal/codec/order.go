// Package codec holds the stored formats: orders, journal entries, task
// payloads and a sale's summary. What a release has written, every later
// release must read, so a format changes only by getting a new version.
//
// Fields are separated by tabs and records by newlines. Nothing is escaped,
// because no text with a control character gets past [sale.CheckText].
package codec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"doorbuster/sale"
)

// ErrMalformed says that stored data is not in its format.
var ErrMalformed = errors.New("malformed data")

// AppendOrder writes all of an order but its id. The gate's scripts read the
// first four fields, and write the first nine for a queued order.
func AppendOrder(b []byte, o sale.Order) []byte {
	b = append(b, o.Status...)
	b = number(b, o.Quantity)
	b = text(b, o.SKU)
	b = text(b, o.Buyer)
	b = number(b, o.Version)
	b = number(b, o.Price)
	b = text(b, o.Currency)
	b = instant(b, o.CreatedAt)
	b = instant(b, o.PayBy)
	if o.Reason == "" && len(o.Payments) == 0 {
		return b
	}
	return AppendPayments(text(b, string(o.Reason)), o.Payments)
}

// Order reads what [AppendOrder] wrote.
func Order(id sale.OrderID, line string) (sale.Order, error) {
	f := fields{rest: line}
	o := f.order(id)
	return o, f.end("order")
}

func (f *fields) order(id sale.OrderID) sale.Order {
	o := sale.Order{
		ID: id, Status: sale.Status(f.text()), Quantity: f.number(), SKU: f.text(), Buyer: f.text(),
		Version: f.number(), Price: f.number(), Currency: f.text(), CreatedAt: f.instant(), PayBy: f.instant(),
	}
	if !f.done {
		o.Reason = sale.Code(f.text())
		o.Payments = f.payments()
	}
	return o
}

// AppendPayments writes an order's payments, each field after a tab.
func AppendPayments(b []byte, payments []sale.Payment) []byte {
	for _, p := range payments {
		b = text(b, p.Reference)
		b = number(b, p.Amount)
		b = text(b, string(p.Status))
		b = text(b, p.Reason)
		b = instant(b, p.At)
	}
	return b
}

// Payments reads what [AppendPayments] wrote.
func Payments(line string) ([]sale.Payment, error) {
	f := fields{rest: line}
	f.bad = f.text() != ""
	payments := f.payments()
	return payments, f.end("payments")
}

func (f *fields) payments() (payments []sale.Payment) {
	for !f.done && !f.bad {
		payments = append(payments, sale.Payment{
			Reference: f.text(), Amount: f.number(), Status: sale.PaymentStatus(f.text()), Reason: f.text(), At: f.instant(),
		})
	}
	return payments
}

func text(b []byte, s string) []byte  { return append(append(b, '\t'), s...) }
func number(b []byte, n int64) []byte { return strconv.AppendInt(append(b, '\t'), n, 10) }

func instant(b []byte, t time.Time) []byte {
	if t.IsZero() {
		return number(b, 0)
	}
	return number(b, t.UnixMilli())
}

// fields reads one line, and remembers whether anything was wrong with it.
type fields struct {
	rest string
	done bool
	bad  bool
}

func (f *fields) text() string {
	f.bad = f.bad || f.done
	field, rest, more := strings.Cut(f.rest, "\t")
	f.rest, f.done = rest, !more
	return field
}

func (f *fields) number() int64 {
	n, err := strconv.ParseInt(f.text(), 10, 64)
	f.bad = f.bad || err != nil
	return n
}

func (f *fields) instant() time.Time {
	const year10000 = 253_402_300_800_000
	ms := f.number()
	f.bad = f.bad || ms < 0 || ms >= year10000
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

// id reads an id, of which the start may be known and left out.
func (f *fields) id(start string) sale.OrderID {
	id, err := sale.ParseOrderID(start + f.text())
	f.bad = f.bad || err != nil
	return id
}

func (f *fields) end(what string) error {
	if f.bad || !f.done {
		return fmt.Errorf("reading %s: %w", what, ErrMalformed)
	}
	return nil
}
