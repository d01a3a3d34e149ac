package codec

import (
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"doorbuster/sale"
)

// The type "message" is a Protocol Buffers message that is being written or read. This file has one function for each
// type of field. Such a function reads a field if m.reading is true, and writes the field otherwise. Call these
// functions in ascending order of the fields' tags. A field with a zero value is not written, and an unknown field
// makes the message malformed.
type message struct {
	reading   bool
	bytes     []byte // the output when writing, or the remaining input when reading
	malformed bool
	version   byte // the format version of the record that is being read; 0 when writing
}

// The method "has" writes or reads the tag of a field. When writing, the method appends the tag only if the parameter
// "set" is true. When reading, the method consumes the tag only if that tag comes next in the input. If the result is
// true, the caller must then write or read the field's value.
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

// The method "skip" discards the next bytes of the input. The parameter "length" is the number of bytes. A negative
// length means that package protowire found a parse error.
func (m *message) skip(length int) {
	if length < 0 {
		m.malformed = true
		return
	}
	m.bytes = m.bytes[length:]
}

// The method "require" marks the message as malformed if the condition is false. The method does nothing when the
// message is being written.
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

// year10000 is the start of the year 10000, in Unix milliseconds. MySQL and RFC 3339 support only earlier times.
const year10000 = 253_402_300_800_000

// The function "instant" writes or reads a time as Unix milliseconds.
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

// The function "sum" writes or reads a total amount of money as a decimal string.
func sum(m *message, tag protowire.Number, value *sale.Sum) {
	digits := value.String()
	text(m, tag, &digits)
	if m.reading {
		parsed, err := sale.ParseSum(digits)
		*value = parsed
		m.require(err == nil)
	}
}

// The function "nested" writes or reads a nested message. The nested message is written only if the parameter "set" is
// true.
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

// The function "optional" writes or reads a nested message through a pointer that may be nil.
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

// The function "list" writes or reads a repeated field of nested messages.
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

// writeNested writes a message with a length prefix.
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
