package codec

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"doorbuster/sale"
)

// orderFields lists the stored fields of an order. Add any new field at the end of the list. The new field is then
// stored automatically in journal entries, in receipts, in the table "orders", at the gate and in the cache.
func orderFields(m *message, o *sale.Order) {
	text(m, 1, &o.ID)
	text(m, 2, &o.Buyer)
	list(m, 3, &o.Lines, lineFields)
	text(m, 4, &o.Metadata)
	text(m, 5, &o.Currency)
	text(m, 6, &o.Status)
	text(m, 7, &o.Reason)
	number(m, 8, &o.Version)
	instant(m, 9, &o.CreatedAt)
	instant(m, 10, &o.PayBy)
	list(m, 11, &o.Payments, paymentFields)
	var forgiven int64 // stored only in format version 2
	number(m, 12, &forgiven)
	number(m, 13, &o.MetadataSince)
	list(m, 14, &o.FirstLines, lineFields)
	text(m, 15, &o.FirstMetadata)
	number(m, 16, &o.Joined)
	text(m, 17, &o.Lot)
	number(m, 18, &o.Chances)
	number(m, 19, &o.Place)
	flag(m, 20, &o.Blocked)
	flag(m, 21, &o.Refused)
	instant(m, 22, &o.ServedAt)
	number(m, 23, &o.Balance)
	number(m, 24, &o.CountedRefunds)

	// The ledger finds the orders with a refund due by searching the stored bytes for the text "refund_due". That text
	// is a payment's status. An order with a negative balance has no payment with that status, so add the text here.
	var searchText sale.PaymentStatus
	if o.Balance < 0 {
		searchText = sale.RefundDue
	}
	text(m, 25, &searchText)
	text(m, 26, &o.Identities)

	if m.version == 2 && o.FirstLines != nil {
		o.CountedRefunds = o.RefundsFromApplied()
		o.Balance = version2Balance(o, forgiven)
	}
}

func lineFields(m *message, l *sale.Line) {
	text(m, 1, &l.SKU)
	number(m, 2, &l.Quantity)
	number(m, 3, &l.Price)
}

func paymentFields(m *message, p *sale.Payment) {
	text(m, 1, &p.Reference)
	number(m, 2, &p.Amount)
	text(m, 3, &p.Status)
	text(m, 4, &p.Reason)
	instant(m, 5, &p.At)
	number(m, 6, &p.Discount)
	list(m, 7, &p.Refunds, refundFields)
	flag(m, 8, &p.WasApplied)
	number(m, 9, &p.Fee)
	number(m, 10, &p.RefundedRest)
	m.require(p.Reference != "" && p.Status != "")
}

func refundFields(m *message, r *sale.PartialRefund) {
	text(m, 1, &r.Reference)
	number(m, 2, &r.Amount)
	m.require(r.Reference != "" && r.Amount > 0)
}

// completeOrderFields is [orderFields] with a check: when reading, the order must have all its required fields.
func completeOrderFields(m *message, o *sale.Order) {
	orderFields(m, o)
	if m.reading {
		m.require(isComplete(o))
	}
}

// isComplete reports whether all required fields of an order are present and valid.
func isComplete(o *sale.Order) bool {
	if _, err := sale.ParseOrderID(string(o.ID)); err != nil {
		return false
	}
	named := o.Buyer != "" && o.Currency != ""
	dated := o.Version > 0 && !o.CreatedAt.IsZero()
	return named && dated && o.Status.Known() && linesAreValid(o.Lines) && isJSONObject(o.Metadata)
}

// isJSONObject reports whether stored metadata is empty or a valid JSON object. Only such metadata can be copied into
// an API response unchanged.
func isJSONObject(m sale.Metadata) bool {
	return m == "" || m[0] == '{' && jsontext.Value(m).IsValid(jsontext.AllowDuplicateNames(true))
}

func linesAreValid(lines sale.Lines) bool {
	for _, line := range lines {
		if line.SKU == "" || line.Quantity <= 0 || line.Price < 0 {
			return false
		}
	}
	return len(lines) > 0
}

// AppendOrder appends an encoded order to b.
func AppendOrder(b []byte, o sale.Order) []byte { return appendRecord(b, &o, completeOrderFields) }

// ReadOrder reads what [AppendOrder] wrote.
func ReadOrder(record []byte) (o sale.Order, err error) {
	err = readRecord(record, &o, completeOrderFields)
	return o, err
}

func orderListFields(m *message, orders *[]sale.Order) { list(m, 1, orders, completeOrderFields) }

// AppendOrders appends an encoded list of orders to b.
func AppendOrders(b []byte, orders []sale.Order) []byte {
	return appendRecord(b, &orders, orderListFields)
}

// ReadOrders reads what [AppendOrders] wrote.
func ReadOrders(record []byte) (orders []sale.Order, err error) {
	err = readRecord(record, &orders, orderListFields)
	return orders, err
}

// clearColumns clears the fields that have their own column in the table "orders".
func clearColumns(o *sale.Order) {
	o.ID, o.Buyer, o.Metadata, o.Currency, o.Status, o.Reason = "", "", "", "", "", ""
	o.Lines = nil
	o.Version = 0
	o.CreatedAt, o.PayBy = time.Time{}, time.Time{}
}

// OrderDetails encodes the order fields that do not have a separate column in the table "orders". It returns nil if all
// those fields are empty.
func OrderDetails(o sale.Order) []byte {
	clearColumns(&o)
	record := appendRecord(nil, &o, orderFields)
	const emptyRecord = 3 // one byte each for the magic byte, the version and the length
	if len(record) == emptyRecord {
		return nil
	}
	return record
}

// ReadOrderDetails decodes a record from [OrderDetails] into o. The record contains only the order fields that have no
// column of their own in the table "orders". The caller must first set the other fields of o from their columns.
func ReadOrderDetails(record []byte, o *sale.Order) (err error) {
	if !isJSONObject(o.Metadata) {
		return ErrMalformed
	}
	if isVersion1(record) {
		o.Payments, err = version1Payments(string(record))
		return err
	}
	before := columnsOf(o)
	if err := readRecord(record, o, orderFields); err != nil {
		return err
	}
	if columnsOf(o) != before { // the record has overwritten a column's value
		return ErrMalformed
	}
	return nil
}

// orderColumns is a comparable summary of the order fields that [clearColumns] clears.
type orderColumns struct {
	texts            [6]string
	lines            int
	version          int64
	createdAt, payBy time.Time
}

func columnsOf(o *sale.Order) orderColumns {
	texts := [...]string{string(o.ID), o.Buyer, string(o.Metadata), o.Currency, string(o.Status), string(o.Reason)}
	return orderColumns{texts: texts, lines: len(o.Lines), version: o.Version, createdAt: o.CreatedAt, payBy: o.PayBy}
}
