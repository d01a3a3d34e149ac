package codec

import (
	"strconv"
	"strings"
	"time"
)

// tabReader reads a line with tabs between its fields, and remembers whether anything was wrong with it.
// Nothing in such a line is escaped, because no caller's text has a control character.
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

// instant reads milliseconds, of which 0 is no time.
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

// appendField writes a field that is not a line's first.
func appendField(b []byte, text string) []byte { return append(append(b, '\t'), text...) }

func appendNumberField(b []byte, n int64) []byte { return strconv.AppendInt(append(b, '\t'), n, 10) }
