package codec

import (
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"doorbuster/sale"
)

// message is being written or read. Its fields are listed in the order of their tags, and one that has its
// zero value is left out. A field that nothing lists makes the message malformed.
type message struct {
	reading   bool
	bytes     []byte // what has been written, or what is left to read
	malformed bool
}

// has writes a field's tag if the field is set, or reads it if it comes next. It reports whether it did.
func (m *message) has(tag protowire.Number, kind protowire.Type, set bool) bool {
	if !m.reading {
		if set {
			m.bytes = protowire.AppendTag(m.bytes, tag, kind)
		}
		return set
	}
	if m.malformed || len(m.bytes) == 0 {
		return false
	}
	nextTag, nextKind, length := protowire.ConsumeTag(m.bytes)
	if nextTag != tag || nextKind != kind {
		return false
	}
	m.skip(length)
	return true
}

// skip moves past what has been read. protowire reports a fault as a negative length.
func (m *message) skip(length int) {
	if length < 0 {
		m.malformed = true
		return
	}
	m.bytes = m.bytes[length:]
}

// require makes a message that is being read malformed, unless the condition holds.
func (m *message) require(condition bool) {
	if m.reading && !condition {
		m.malformed = true
	}
}

func number[T int | int64](m *message, tag protowire.Number, value *T) {
	if !m.has(tag, protowire.VarintType, *value != 0) {
		return
	}
	if !m.reading {
		m.bytes = protowire.AppendVarint(m.bytes, uint64(*value))
		return
	}
	n, length := protowire.ConsumeVarint(m.bytes)
	*value = T(n)
	m.skip(length)
}

func text[T ~string](m *message, tag protowire.Number, value *T) {
	if !m.has(tag, protowire.BytesType, *value != "") {
		return
	}
	if !m.reading {
		m.bytes = protowire.AppendString(m.bytes, string(*value))
		return
	}
	s, length := protowire.ConsumeString(m.bytes)
	*value = T(s)
	m.skip(length)
}

func flag(m *message, tag protowire.Number, value *bool) {
	n := int64(protowire.EncodeBool(*value))
	number(m, tag, &n)
	if m.reading {
		*value = n != 0
	}
}

// year10000 is the first time, in milliseconds, that neither MySQL nor RFC 3339 can hold.
const year10000 = 253_402_300_800_000

// instant is a time, in milliseconds.
func instant(m *message, tag protowire.Number, value *time.Time) {
	var ms int64
	if !m.reading && !value.IsZero() {
		ms = value.UnixMilli()
	}
	number(m, tag, &ms)
	m.require(ms >= 0 && ms < year10000)
	if m.reading && ms != 0 {
		*value = time.UnixMilli(ms).UTC()
	}
}

// sum is a total of money, in digits.
func sum(m *message, tag protowire.Number, value *sale.Sum) {
	digits := value.String()
	text(m, tag, &digits)
	if m.reading {
		parsed, err := sale.ParseSum(digits)
		*value = parsed
		m.require(err == nil)
	}
}

// nested is a message within this one, which is written only if set.
func nested[T any](m *message, tag protowire.Number, set bool, value *T, fields func(*message, *T)) {
	if !m.has(tag, protowire.BytesType, set) {
		return
	}
	if m.reading {
		readNested(m, value, fields)
	} else {
		writeNested(m, value, fields)
	}
}

// optional is a part that may be nil.
func optional[T any](m *message, tag protowire.Number, value **T, fields func(*message, *T)) {
	if !m.has(tag, protowire.BytesType, *value != nil) {
		return
	}
	if m.reading {
		*value = new(T)
		readNested(m, *value, fields)
	} else {
		writeNested(m, *value, fields)
	}
}

// list is any number of parts under one tag.
func list[L ~[]T, T any](m *message, tag protowire.Number, values *L, fields func(*message, *T)) {
	if !m.reading {
		for i := range *values {
			nested(m, tag, true, &(*values)[i], fields)
		}
		return
	}
	for m.has(tag, protowire.BytesType, false) {
		var next T
		*values = append(*values, next)
		readNested(m, &(*values)[len(*values)-1], fields)
	}
}

// writeNested writes a message after its length.
func writeNested[T any](m *message, value *T, fields func(*message, *T)) {
	start := len(m.bytes)
	fields(m, value)
	var space [10]byte
	length := protowire.AppendVarint(space[:0], uint64(len(m.bytes)-start))
	m.bytes = slices.Insert(m.bytes, start, length...)
}

// readNested reads what [writeNested] wrote.
func readNested[T any](m *message, value *T, fields func(*message, *T)) {
	content, length := protowire.ConsumeBytes(m.bytes)
	m.skip(length)
	rest := m.bytes
	m.bytes = content
	fields(m, value)
	m.require(len(m.bytes) == 0)
	m.bytes = rest
}
