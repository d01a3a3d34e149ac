// Package codec encodes and decodes the data that Doorbuster stores: journal entries, task payloads, receipts,
// settings, the gate's orders and cached values.
//
// A record consists of a magic byte, a version byte and a length-prefixed Protocol Buffers message. Each message has
// one function that lists its fields, and that function is used for both writing and reading.
//
// Every release must be able to read what earlier releases have written. Records of version 1 are text without a magic
// byte, and version1.go reads them.
package codec

import (
	"errors"
	"fmt"

	"doorbuster/sale"
)

// Version is the format version that this release writes. Increase Version when you add a field, unless the current
// version has never been released. An older release refuses records with a higher version. Without this check, the
// older release could rewrite such a record and lose the new field.
const Version = 3

// magicByte is the first byte of every record since version 2. Records of version 1 are text, and never start with this
// byte.
const magicByte = 0xDB

// ErrMalformed means that a record does not have the expected format.
var ErrMalformed = errors.New("malformed data")

// ErrLaterVersion means that a later release of Doorbuster wrote the data, so this release must not use or change it.
var ErrLaterVersion = &sale.Error{
	Code:   sale.Unavailable,
	Detail: "a later release of Doorbuster has written this data; upgrade this process to that release",
}

// Unreadable wraps a decoding error with a description of the data that was being read. The caller passes that
// description in the parameter "record". If the data is damaged, the error gets the code [sale.Internal], which tells
// the client that a retry will not help.
func Unreadable(record string, err error) error {
	if errors.Is(err, ErrLaterVersion) {
		return fmt.Errorf("reading %s: %w", record, err)
	}
	return fmt.Errorf("%w: %w", sale.Errorf(sale.Internal, "%s cannot be read", record), err)
}

func isVersion1(record []byte) bool { return len(record) == 0 || record[0] != magicByte }

// appendRecord encodes "value" as a record, and appends the record to b. The callback "fields" lists the fields to
// write.
func appendRecord[T any](b []byte, value *T, fields func(*message, *T)) []byte {
	m := message{bytes: append(b, magicByte, Version)}
	writeNested(&m, value, fields)
	return m.bytes
}

// readRecord decodes a record that [appendRecord] wrote. readRecord does not clear the parameter "value", so the caller
// can first fill some fields from another source.
func readRecord[T any](record []byte, value *T, fields func(*message, *T)) error {
	switch {
	case isVersion1(record) || len(record) < 2 || record[1] < 2:
		return ErrMalformed
	case record[1] > Version:
		return ErrLaterVersion
	}
	m := message{reading: true, bytes: record[2:], version: record[1]}
	readNested(&m, value, fields)
	if m.malformed || len(m.bytes) > 0 {
		return ErrMalformed
	}
	return nil
}
