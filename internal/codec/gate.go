package codec

import (
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"doorbuster/sale"
)

// The gate stores an order as four parts, separated by newlines. The first two parts have tab-separated fields.
//
//   - The header starts with a link to the buyer's previous order (that order's key). It continues with this order's
//     status and buyer, and then with the SKU and the quantity of each order line.
//   - The stamp contains the values that reserve.lua assigns: the order's creation time, the currency and each order
//     line's unit price. If the order has joined the waiting list or its sale has a draw, three more fields follow.
//     They are the rank that the draw gave to the order, the time when the order joined the waiting list, and the lot.
//     If the order has identities, the stamp ends with the character "|" and the identities.
//   - The metadata is the order's JSON metadata, or empty.
//   - The body is a binary record with all other fields.
//
// The gate's Lua scripts always parse the header. They parse the stamp only for an order on the waiting list, or in
// a sale with limits. They never parse the metadata or the body.
//
// When the Go code encodes a header, it leaves out the link to the previous order. The scripts add that link.
//
// If the gate has put an order on the waiting list, but no worker has recorded the order yet, the header has the status
// "joining". [ReadGateOrder] returns such an order with the status "queued".

// keptMetadata is a marker that is sent to the gate instead of an order's metadata. It tells the gate to keep the
// metadata that is already stored for the order.
const keptMetadata = "="

// AppendGateOrder encodes c.Order in the gate's format, and appends the result to b. The result lacks the first field,
// which is a link to the buyer's previous order. The script apply.lua adds that field.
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
	if o.Identities != "" {
		b = append(append(b, '|'), o.Identities...)
	}
	b = append(b, '\n')
	if c.KeepsMetadata {
		b = append(b, keptMetadata...)
	}
	return AppendGateTail(b, *o)
}

// To save space, the gate stores the time when an order joined the waiting list as an offset from a base time.
// joinOffsetBase returns that base time, in Unix microseconds. The base time is one microsecond before the order was
// created. An order cannot join before it is created, so a real offset is at least 1. The offset 0 means that the order
// never joined.
func joinOffsetBase(o *sale.Order) int64 { return o.CreatedAt.UnixMicro() - 1 }

// The gate stores an order in four parts. AppendGateTail appends the last two parts to b. One is the order's metadata.
// The other is the body, a binary record of the order fields that the first three parts do not contain.
func AppendGateTail(b []byte, o sale.Order) []byte {
	b = append(b, o.Metadata...)
	b = append(b, '\n')
	o.ID, o.Status, o.Buyer, o.Currency, o.Metadata = "", "", "", "", ""
	o.Lines = nil
	o.Place, o.Joined, o.Lot, o.Identities = 0, 0, "", ""
	o.CreatedAt = time.Time{}
	return appendRecord(b, &o, orderFields)
}

// ReadGateOrder decodes an order's record from the gate.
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

// ReadStamp parses a stamp, and copies the stamp's values into o. A stamp contains the values that the gate assigned to
// an order: the creation time, the currency, the unit prices, any waiting-list fields and any identities.
func ReadStamp(stamp string, o *sale.Order) error {
	stamp, identities, _ := strings.Cut(stamp, "|")
	o.Identities = sale.Identities(identities)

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

// ReadGateStock decodes the gate's record of an item or a pool (a stock that several items share), and returns the unit
// counts. The return value "terms" is the rest of the record as text. That text contains the configured stock, followed
// by the operator's other settings for the item or pool.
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

// GateSettings encodes a sale's settings for the gate's Lua scripts. The Lua function read_settings parses the result.
func GateSettings(s sale.Settings) string {
	b := strconv.AppendInt(nil, s.StartsAt.UnixMilli(), 10)
	for _, t := range []time.Time{s.EndsAt, s.DrawAt, s.EarlyStartsAt} {
		b = appendNumberField(b, max(0, t.UnixMilli())) // 0 means that the time is not set
	}
	b = appendNumberField(b, s.LimitPerBuyer)
	b = appendNumberField(b, s.MaxLines)
	b = append(b, '\t')
	for _, on := range []bool{s.Paused, s.Hidden, s.BuyerMetadata, s.WaitingList} {
		b = strconv.AppendUint(b, protowire.EncodeBool(on), 10)
	}
	b = appendField(appendField(b, s.Currency), s.EarlyScope)
	if s.Limits.Any() {
		b = appendField(b, s.IdentityKey)
	}
	for _, limit := range s.Limits.List() {
		b = appendNumberField(appendField(b, limit.By), limit.Units)
		b = appendField(appendNumberField(b, int64(protowire.EncodeBool(limit.Required))), limit.Series)
	}
	return string(b)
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
	if !fields.done {
		s.IdentityKey = fields.text()
	}
	for i := 0; i < len(s.Limits) && !fields.done; i++ {
		limit := sale.Limit{By: fields.text(), Units: fields.number(), Required: fields.number() == 1}
		limit.Series = fields.text()
		s.Limits[i] = limit
	}
	return s, fields.end()
}
