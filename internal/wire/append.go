package wire

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"doorbuster/sale"
)

// AppendOrder writes the JSON of [OrderOf] without reflection, for the routes
// that take the crowd. A test keeps the two the same.
func AppendOrder(b []byte, o *sale.Order) []byte {
	b = append(append(b, `{"id":"`...), o.ID...)
	b = append(append(b, `","sale":"`...), o.ID.Sale()...)
	b = text(b, `","buyer":`, o.Buyer)
	b = text(b, `,"sku":`, o.SKU)
	b = number(b, `,"quantity":`, o.Quantity)
	b = text(b, `,"status":`, string(o.Status))
	if o.Reason != "" {
		b = text(b, `,"reason":`, string(o.Reason))
	}
	b = number(b, `,"price_minor":`, o.Price)
	b = number(b, `,"total_minor":`, o.Total())
	b = text(b, `,"currency":`, o.Currency)
	b = number(b, `,"version":`, o.Version)
	b = append(b, `,"payments":[`...)
	for i, p := range o.Payments {
		if i > 0 {
			b = append(b, ',')
		}
		b = text(number(text(b, `{"reference":`, p.Reference), `,"amount_minor":`, p.Amount), `,"status":`, string(p.Status))
		if p.Reason != "" {
			b = text(b, `,"reason":`, p.Reason)
		}
		b = append(instant(b, `,"at":"`, p.At), '}')
	}
	b = instant(b, `],"created_at":"`, o.CreatedAt)
	if !o.PayBy.IsZero() {
		b = instant(b, `,"pay_by":"`, o.PayBy)
	}
	return append(b, '}')
}

// AppendProblem writes a problem's JSON without reflection.
func AppendProblem(b []byte, p *Problem) []byte {
	b = number(text(b, `{"title":`, p.Title), `,"status":`, int64(p.Status))
	b = text(text(b, `,"code":`, string(p.Code)), `,"detail":`, p.Detail)
	if p.Availability != "" {
		b = text(b, `,"availability":`, string(p.Availability))
	}
	return append(b, '}')
}

func text(b []byte, before, value string) []byte {
	b, _ = jsontext.AppendQuote(append(b, before...), value) // bytes that are not UTF-8 are replaced
	return b
}

func number(b []byte, before string, value int64) []byte {
	return strconv.AppendInt(append(b, before...), value, 10)
}

func instant(b []byte, before string, t time.Time) []byte {
	return append(appendTime(append(b, before...), t), '"')
}

// appendTime always writes milliseconds. RFC3339 is the layout that has a fast path.
func appendTime(b []byte, t time.Time) []byte {
	b, ms := t.UTC().AppendFormat(b, time.RFC3339), t.Nanosecond()/1e6
	return append(b[:len(b)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}
