package admin

import (
	"context"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"doorbuster/api/orderlist"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
)

// A column describes one column of a CSV export. The function in the field "cell" returns the text for one row.
type column[Row any] struct {
	name string
	cell func(Row) string
}

// The export type describes one kind of CSV file: orders, order lines, payments or shipments.
type export[Row any] struct {
	name     string
	columns  []column[Row]
	rows     func(sale.Order) []Row
	status   func(Row) string
	statuses []string
	// The optional function "complete" adds the columns that depend on the sale.
	complete func(ctx context.Context, s *store.Store, slug string, e export[Row]) (export[Row], error)
	// The optional function "check" returns an error if the columns cannot show an order. The export then fails.
	check func(sale.Order) error
}

func ordersExport() export[sale.Order] {
	status := func(o sale.Order) string { return string(o.Status) }
	return export[sale.Order]{
		name: "orders",
		columns: []column[sale.Order]{
			{"id", func(o sale.Order) string { return textCell(string(o.ID)) }},
			{"sale", func(o sale.Order) string { return textCell(o.ID.Sale()) }},
			{"buyer", func(o sale.Order) string { return textCell(o.Buyer) }},
			{"sku", func(o sale.Order) string { return textCell(o.Lines.Only().SKU) }},
			{"quantity", func(o sale.Order) string { return numberCell(o.Lines.Quantity()) }},
			{"status", status},
			{"reason", func(o sale.Order) string { return string(o.Reason) }},
			{"price_minor", priceCell},
			{"total_minor", func(o sale.Order) string { return numberCell(o.Total()) }},
			{"currency", func(o sale.Order) string { return o.Currency }},
			{"version", func(o sale.Order) string { return numberCell(o.Version) }},
			{"created_at", func(o sale.Order) string { return wire.Time(o.CreatedAt) }},
			{"pay_by", func(o sale.Order) string { return wire.Time(o.PayBy) }},
			{"metadata", metadataCell},
			{"lot", func(o sale.Order) string { return o.Lot }},
			{"place", placeCell},
			{"balance_minor", func(o sale.Order) string { return numberCell(o.Balance) }},
		},
		rows:     func(o sale.Order) []sale.Order { return []sale.Order{o} },
		status:   status,
		statuses: orderlist.Statuses(),
	}
}

// priceCell returns the order's unit price. An order with several lines has no single unit price, so priceCell then
// returns "".
func priceCell(o sale.Order) string {
	if len(o.Lines) > 1 {
		return ""
	}
	return numberCell(o.Lines[0].Price)
}

func placeCell(o sale.Order) string {
	if o.Place == 0 {
		return ""
	}
	return numberCell(o.Place)
}

type lineRow struct {
	sale.Line
	order sale.Order
}

func linesExport() export[lineRow] {
	status := func(l lineRow) string { return string(l.order.Status) }
	return export[lineRow]{
		name: "lines",
		columns: []column[lineRow]{
			{"order_id", func(l lineRow) string { return textCell(string(l.order.ID)) }},
			{"sale", func(l lineRow) string { return textCell(l.order.ID.Sale()) }},
			{"buyer", func(l lineRow) string { return textCell(l.order.Buyer) }},
			{"sku", func(l lineRow) string { return textCell(l.SKU) }},
			{"quantity", func(l lineRow) string { return numberCell(l.Quantity) }},
			{"status", status},
			{"price_minor", func(l lineRow) string { return numberCell(l.Price) }},
			{"total_minor", func(l lineRow) string { return numberCell(l.Price * l.Quantity) }},
			{"currency", func(l lineRow) string { return l.order.Currency }},
			{"created_at", func(l lineRow) string { return wire.Time(l.order.CreatedAt) }},
			{"metadata", func(l lineRow) string { return metadataCell(l.order) }},
		},
		rows: func(o sale.Order) []lineRow {
			return wire.Each(o.Lines, func(l sale.Line) lineRow { return lineRow{Line: l, order: o} })
		},
		status:   status,
		statuses: orderlist.Statuses(),
	}
}

type paymentRow struct {
	sale.Payment
	due   int64
	order sale.Order
}

func paymentsExport() export[paymentRow] {
	status := func(p paymentRow) string { return string(p.Status) }
	return export[paymentRow]{
		name: "payments",
		columns: []column[paymentRow]{
			{"order_id", func(p paymentRow) string { return textCell(string(p.order.ID)) }},
			{"sale", func(p paymentRow) string { return textCell(p.order.ID.Sale()) }},
			{"buyer", func(p paymentRow) string { return textCell(p.order.Buyer) }},
			{"reference", func(p paymentRow) string { return textCell(p.Reference) }},
			{"amount_minor", func(p paymentRow) string { return numberCell(p.Amount) }},
			{"currency", func(p paymentRow) string { return p.order.Currency }},
			{"status", status},
			{"reason", func(p paymentRow) string { return p.Reason }},
			{"at", func(p paymentRow) string { return wire.Time(p.At) }},
			{"discount_minor", func(p paymentRow) string { return numberCell(p.Discount) }},
			{"refunded_minor", func(p paymentRow) string { return numberCell(p.RefundedAmount()) }},
			{"due_minor", func(p paymentRow) string { return numberCell(p.due) }},
		},
		rows: func(o sale.Order) (rows []paymentRow) {
			for i, p := range o.Payments {
				rows = append(rows, paymentRow{Payment: p, due: o.Due(i), order: o})
			}
			return rows
		},
		status:   status,
		statuses: []string{"partial", "applied", "refund_due", "refunded"},
	}
}

func (e export[Row]) header() []string {
	return wire.Each(e.columns, func(c column[Row]) string { return c.name })
}

// The records method converts an order to CSV rows. If status is not empty, the method returns only the rows with that
// status.
func (e export[Row]) records(o sale.Order, status string) (records [][]string) {
	for _, row := range e.rows(o) {
		if status == "" || e.status(row) == status {
			records = append(records, wire.Each(e.columns, func(c column[Row]) string { return c.cell(row) }))
		}
	}
	return records
}

func numberCell(n int64) string { return strconv.FormatInt(n, 10) }

// metadataCell returns the order's metadata as JSON. The JSON starts with "{", so a spreadsheet never runs the cell as
// a formula. Semicolons are written as JSON escapes, because some spreadsheets start a new cell after a semicolon.
func metadataCell(o sale.Order) string { return strings.ReplaceAll(string(o.Metadata), ";", `\u003b`) }

// textCell prevents CSV injection. If the text starts like a spreadsheet formula, textCell puts an apostrophe before
// the text.
//
// Spreadsheets in some locales start a new cell after a semicolon. So textCell also looks for a formula after each
// semicolon, even if double quotes come before the formula. For example, a;=1 becomes a;'=1, and a;"=1 becomes a;'"=1.
func textCell(text string) string {
	parts := strings.Split(text, ";")
	for i, part := range parts {
		isIgnored := func(r rune) bool { return unicode.IsSpace(r) || (r == '"' && i > 0) }
		first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(part, isIgnored))
		if strings.ContainsRune("=+-@＝＋－＠", first) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
