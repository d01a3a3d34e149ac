package codec

import (
	"strconv"
	"strings"
	"time"
)

// tabReader reads tab-separated fields from a line of text. The method "end" returns any parse error that has occurred.
// The fields need no escaping, because the stored values never contain a control character.
type tabReader struct {
	rest      string
	done      bool
	malformed bool
}

func (t *tabReader) text() string {
	if t.done {
		t.malformed = true
	}
	field, rest, more := strings.Cut(t.rest, "\t")
	t.rest = rest
	t.done = !more
	return field
}

func (t *tabReader) number() int64 {
	n, err := strconv.ParseInt(t.text(), 10, 64)
	if err != nil {
		t.malformed = true
	}
	return n
}

func (t *tabReader) flag() bool { return t.number() != 0 }

// The instant method reads a Unix time in milliseconds. The value 0 is read as the zero time.
func (t *tabReader) instant() time.Time {
	ms := t.number()
	if ms < 0 || ms >= year10000 {
		t.malformed = true
	}
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

func (t *tabReader) end() error {
	if t.malformed || !t.done {
		return ErrMalformed
	}
	return nil
}

// appendField appends a tab and then the text.
func appendField(b []byte, text string) []byte { return append(append(b, '\t'), text...) }

func appendNumberField(b []byte, n int64) []byte { return strconv.AppendInt(append(b, '\t'), n, 10) }
