// Package codec holds the stored formats: journal entries, task payloads and receipts, settings, the gate's
// orders, and cached values.
//
// A record is a mark, a version, and a Protocol Buffers message after its length. One function lists the
// fields of each message, and serves both to write and to read it. What a release has written, every later
// release must read: version1.go does that for the records that have no mark.
package codec

import (
	"errors"
	"fmt"

	"doorbuster/sale"
)

// Version is the one that this release writes. A field is added with a new version, unless this one is
// unreleased, so that no process reads a record of which it would drop a part.
const Version = 3

// magicByte begins a record. No record of version 1 begins with it, since those are text.
const magicByte = 0xDB

// ErrMalformed says that a record is not in its format.
var ErrMalformed = errors.New("malformed data")

// ErrLaterVersion says that a later release has written the data, so that this one must leave it alone.
var ErrLaterVersion = &sale.Error{
	Code:   sale.Unavailable,
	Detail: "the data is of a later release of Doorbuster; replace this process with that release",
}

// Unreadable names the record that an error is about. A caller who is told of a damaged record learns that
// asking again will not help.
func Unreadable(record string, err error) error {
	if errors.Is(err, ErrLaterVersion) {
		return fmt.Errorf("reading %s: %w", record, err)
	}
	return fmt.Errorf("%w: %w", sale.Errorf(sale.Internal, "%s cannot be read", record), err)
}

func isVersion1(record []byte) bool { return len(record) == 0 || record[0] != magicByte }

// appendRecord adds a record with the message that fields lists.
func appendRecord[T any](b []byte, value *T, fields func(*message, *T)) []byte {
	m := message{bytes: append(b, magicByte, Version)}
	writeNested(&m, value, fields)
	return m.bytes
}

// readRecord reads what [appendRecord] wrote, over what the value has already.
func readRecord[T any](record []byte, value *T, fields func(*message, *T)) error {
	switch {
	case isVersion1(record) || len(record) < 2 || record[1] < 2:
		return ErrMalformed
	case record[1] > Version:
		return ErrLaterVersion
	}
	m := message{reading: true, bytes: record[2:]}
	readNested(&m, value, fields)
	if m.malformed || len(m.bytes) > 0 {
		return ErrMalformed
	}
	return nil
}
