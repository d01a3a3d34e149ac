package sale

import (
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

// ListCursor is a position in a paged list. It contains the sort key of the last entry of a page. A list may use either
// field or both.
type ListCursor struct {
	Number int64
	Text   string
}

var errBadListCursor = &Error{
	Code:   InvalidRequest,
	Detail: "after must be the value of 'next' from an earlier page of the same list, with the same filters",
}

// Encode returns the opaque text that the API sends. The argument identifies the list and its filters. The text
// contains a checksum of that argument, which reveals a cursor that belongs to another list.
func (c ListCursor) Encode(list string) string {
	plain := fmt.Appendf(nil, "%x.%d.%s", crc32.ChecksumIEEE([]byte(list)), c.Number, c.Text)
	return base64.RawURLEncoding.EncodeToString(plain)
}

// ParseListCursor decodes a text that [ListCursor.Encode] has returned for the same list. If the text is empty, the
// result is the cursor "start".
func ParseListCursor(list, text string, start ListCursor) (c ListCursor, err error) {
	if text == "" {
		return start, nil
	}
	// Any mistake in the text is found below, when the cursor is encoded again.
	plain, _ := base64.RawURLEncoding.DecodeString(text)
	_, key, _ := strings.Cut(string(plain), ".")
	number, rest, _ := strings.Cut(key, ".")
	c.Number, _ = strconv.ParseInt(number, 10, 64)
	c.Text = rest

	const latestTime = 253_402_300_799_999 // the end of the year 9999, in Unix milliseconds
	if c.Encode(list) != text || c.Number < 0 || c.Number > latestTime {
		return ListCursor{}, errBadListCursor
	}
	return c, nil
}
