package wire

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"doorbuster/sale"
)

// AppendOrder appends the order's JSON to b. The function avoids reflection, because the busiest routes call it. A test
// checks that the output equals the standard JSON encoding of [OrderOf].
func AppendOrder(b []byte, o *sale.Order, outlook sale.Outlook) []byte {
	b = appendUnescaped(b, `{"id":`, string(o.ID))
	b = appendUnescaped(b, `,"sale":`, o.ID.Sale())
	b = appendText(b, `,"buyer":`, o.Buyer)
	only := o.Lines.Only()
	if only.SKU != "" {
		b = appendText(b, `,"sku":`, only.SKU)
	}
	b = appendNumber(b, `,"quantity":`, only.Quantity)
	b = appendText(b, `,"status":`, string(o.Status))
	if o.Reason != "" {
		b = appendText(b, `,"reason":`, string(o.Reason))
	}
	if only.SKU != "" {
		b = appendNumber(b, `,"price_minor":`, only.Price)
	}
	b = appendNumber(b, `,"total_minor":`, o.Total())
	b = appendNumber(b, `,"balance_minor":`, o.Balance)
	b = appendText(b, `,"currency":`, o.Currency)
	b = appendNumber(b, `,"version":`, o.Version)
	b = append(b, `,"payments":[`...)
	for i := range o.Payments {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendPayment(b, &o.Payments[i], o.Due(i))
	}
	b = append(b, ']')
	b = appendTime(b, `,"created_at":`, o.CreatedAt)
	if !o.PayBy.IsZero() {
		b = appendTime(b, `,"pay_by":`, o.PayBy)
	}
	b = appendLines(b, o.Lines)
	if o.Metadata != "" {
		b = append(b, `,"metadata":`...)
		b = append(b, o.Metadata...)
	}
	if o.Lot != "" {
		b = appendText(b, `,"lot":`, o.Lot)
		b = appendNumber(b, `,"chances":`, max(1, o.Chances))
	}
	if o.Place != 0 {
		b = appendNumber(b, `,"place":`, o.Place)
	}
	if outlook.Ahead != nil {
		b = appendNumber(b, `,"ahead":`, *outlook.Ahead)
	}
	if outlook.ExceedsStock {
		b = append(b, `,"exceeds_stock":true`...)
	}
	return append(b, '}')
}

func appendLines(b []byte, lines sale.Lines) []byte {
	b = append(b, `,"lines":[`...)
	for i, line := range lines {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendText(b, `{"sku":`, line.SKU)
		b = appendNumber(b, `,"quantity":`, line.Quantity)
		b = appendNumber(b, `,"price_minor":`, line.Price)
		b = append(b, '}')
	}
	return append(b, ']')
}

func appendPayment(b []byte, p *sale.Payment, due int64) []byte {
	b = appendText(b, `{"reference":`, p.Reference)
	b = appendNumber(b, `,"amount_minor":`, p.Amount)
	b = appendNumber(b, `,"discount_minor":`, p.Discount)
	b = appendNumber(b, `,"refunded_minor":`, p.RefundedAmount())
	b = appendNumber(b, `,"due_minor":`, due)
	b = appendText(b, `,"status":`, string(p.Status))
	if p.Reason != "" {
		b = appendText(b, `,"reason":`, p.Reason)
	}
	b = appendTime(b, `,"at":`, p.At)
	return append(b, '}')
}

// AppendProblem appends the problem's JSON to b, without using reflection.
func AppendProblem(b []byte, p *Problem) []byte {
	b = appendText(b, `{"title":`, p.Title)
	b = appendNumber(b, `,"status":`, int64(p.Status))
	b = appendText(b, `,"code":`, string(p.Code))
	b = appendText(b, `,"detail":`, p.Detail)
	if p.Availability != "" {
		b = appendText(b, `,"availability":`, string(p.Availability))
	}
	if p.SKU != "" {
		b = appendText(b, `,"sku":`, p.SKU)
	}
	return append(b, '}')
}

// appendText appends a string field. In all the append functions, the parameter "prefix" is the JSON text that comes
// before the value.
func appendText(b []byte, prefix, value string) []byte {
	b = append(b, prefix...)
	b, _ = jsontext.AppendQuote(b, value) // the only error is invalid UTF-8, which AppendQuote replaces
	return b
}

// appendUnescaped appends a string field whose value never needs JSON escaping, such as an order ID or a slug.
func appendUnescaped(b []byte, prefix, value string) []byte {
	b = append(b, prefix...)
	b = append(b, '"')
	b = append(b, value...)
	return append(b, '"')
}

func appendNumber(b []byte, prefix string, value int64) []byte {
	b = append(b, prefix...)
	return strconv.AppendInt(b, value, 10)
}

func appendTime(b []byte, prefix string, t time.Time) []byte {
	b = append(b, prefix...)
	b = append(b, '"')
	b = appendTimestamp(b, t)
	return append(b, '"')
}

// appendTimestamp appends t in UTC, always with milliseconds. The function formats the milliseconds itself, because
// Go's package "time" has a fast path for RFC3339 but not for layouts with milliseconds.
func appendTimestamp(b []byte, t time.Time) []byte {
	b = t.UTC().AppendFormat(b, time.RFC3339)
	b = b[:len(b)-len("Z")]
	ms := t.Nanosecond() / 1e6
	return append(b, '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}
