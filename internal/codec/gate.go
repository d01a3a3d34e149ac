package codec

import (
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"doorbuster/sale"
)

// An order at the gate is four lines, of which the first two are text with tabs between its fields:
//
//	head      the key of the buyer's order before it, status, buyer, and its hold: each line's SKU and quantity
//	stamp     what reserve.lua settles: time, currency, and each line's price. For an order that has
//	          to do with a line, then its place, when it joined, and its lot
//	metadata  or nothing
//	body      a record with all the rest
//
// The scripts read only the head, and where a waiting order stands. The head's first field is theirs alone, so they
// put it before what we send. A queued order that joins the line has the status joining there.

// keptMetadata stands for the metadata that the gate has already.
const keptMetadata = "="

// AppendGateOrder writes the order of a change, from the second field of its head on.
func AppendGateOrder(b []byte, c *sale.Change) []byte {
	o := &c.Order
	b = append(b, o.Status...)
	b = appendField(b, o.Buyer)
	for _, line := range o.Lines {
		b = appendField(b, line.SKU)
		b = appendNumberField(b, line.Quantity)
	}
	b = append(b, '\n')
	b = strconv.AppendInt(b, o.CreatedAt.UnixMilli(), 10)
	b = appendField(b, o.Currency)
	for _, line := range o.Lines {
		b = appendNumberField(b, line.Price)
	}
	if o.Joined != 0 || o.Lot != "" || o.Place != 0 {
		b = appendNumberField(b, o.Place)
		b = appendNumberField(b, max(0, o.Joined-joinOffsetBase(o)))
		b = appendField(b, o.Lot)
	}
	b = append(b, '\n')
	if c.KeepsMetadata {
		b = append(b, keptMetadata...)
	}
	return AppendGateTail(b, *o)
}

// joinOffsetBase is what a stamp's time of joining counts from, which keeps it short. 0 there means never.
func joinOffsetBase(o *sale.Order) int64 { return o.CreatedAt.UnixMicro() - 1 }

// AppendGateTail writes an order's metadata and body.
func AppendGateTail(b []byte, o sale.Order) []byte {
	b = append(b, o.Metadata...)
	b = append(b, '\n')
	o.ID, o.Status, o.Buyer, o.Currency, o.Metadata = "", "", "", "", ""
	o.Lines = nil
	o.Place, o.Joined, o.Lot = 0, 0, ""
	o.CreatedAt = time.Time{}
	return appendRecord(b, &o, orderFields)
}

// ReadGateOrder reads an order as the gate keeps it.
func ReadGateOrder(id sale.OrderID, record string) (sale.Order, error) {
	head, rest, _ := strings.Cut(record, "\n")
	stamp, rest, _ := strings.Cut(rest, "\n")
	metadata, body, _ := strings.Cut(rest, "\n")

	o := sale.Order{ID: id, Metadata: sale.Metadata(metadata)}
	fields := tabReader{rest: head}
	fields.text()
	o.Status = sale.Status(fields.text())
	if o.Status == "joining" {
		o.Status = sale.Queued
	}
	o.Buyer = fields.text()
	for !fields.done {
		o.Lines = append(o.Lines, sale.Line{SKU: fields.text(), Quantity: fields.number()})
	}
	if err := fields.end(); err != nil {
		return sale.Order{}, err
	}
	if err := ReadStamp(stamp, &o); err != nil {
		return sale.Order{}, err
	}
	if err := readRecord([]byte(body), &o, completeOrderFields); err != nil {
		return sale.Order{}, err
	}
	return o, nil
}

// ReadStamp adds to an order what the gate has settled.
func ReadStamp(stamp string, o *sale.Order) error {
	fields := tabReader{rest: stamp}
	o.CreatedAt = fields.instant()
	o.Currency = fields.text()
	for i := range o.Lines {
		o.Lines[i].Price = fields.number()
	}
	if !fields.done {
		o.Place = fields.number()
		if offset := fields.number(); offset > 0 {
			o.Joined = joinOffsetBase(o) + offset
		}
		o.Lot = fields.text()
	}
	return fields.end()
}

// ReadGateStock reads an item or a pool as the gate keeps it: its units, and its terms as they were sent.
func ReadGateStock(record string) (units sale.Units, terms string, err error) {
	fields := tabReader{rest: record}
	units.Queued = fields.number()
	units.Unpaid = fields.number()
	units.Confirmed = fields.number()
	units.Waiting = fields.number()
	terms = fields.rest
	units.Stock = fields.number()
	if fields.malformed {
		return sale.Units{}, "", ErrMalformed
	}
	return units, terms, nil
}

// GateSettings returns the settings that the gate's scripts go by, as read_settings takes them.
func GateSettings(s sale.Settings) string {
	b := strconv.AppendInt(nil, s.StartsAt.UnixMilli(), 10)
	for _, t := range []time.Time{s.EndsAt, s.DrawAt, s.EarlyStartsAt} {
		b = appendNumberField(b, max(0, t.UnixMilli())) // 0 stands for no time
	}
	b = appendNumberField(b, s.LimitPerBuyer)
	b = appendNumberField(b, s.MaxLines)
	b = append(b, '\t')
	for _, on := range []bool{s.Paused, s.Hidden, s.BuyerMetadata, s.WaitingList} {
		b = strconv.AppendUint(b, protowire.EncodeBool(on), 10)
	}
	return string(appendField(appendField(b, s.Currency), s.EarlyScope))
}

// ReadGateSettings reads what [GateSettings] wrote.
func ReadGateSettings(text string) (sale.Settings, error) {
	fields := tabReader{rest: text}
	s := sale.Settings{
		StartsAt:      fields.instant(),
		EndsAt:        fields.instant(),
		DrawAt:        fields.instant(),
		EarlyStartsAt: fields.instant(),
		LimitPerBuyer: fields.number(),
		MaxLines:      fields.number(),
	}
	flags := fields.text()
	for i, on := range []*bool{&s.Paused, &s.Hidden, &s.BuyerMetadata, &s.WaitingList} {
		*on = i < len(flags) && flags[i] == '1'
	}
	s.Currency = fields.text()
	s.EarlyScope = fields.text()
	return s, fields.end()
}
