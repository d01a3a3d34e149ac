// Package wire holds the JSON documents of the door, the admin API and the
// webhook, for those who send them and those who read them.
package wire

import "time"

// Time returns t as every document shows it, and "" for the zero time.
func Time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return string(appendTimestamp(make([]byte, 0, 32), t))
}

// Each converts every element of a list.
func Each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

// Or returns an optional field's value, or its default.
func Or[T any](field *T, otherwise T) T {
	if field == nil {
		return otherwise
	}
	return *field
}
