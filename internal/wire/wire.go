// Package wire defines the JSON bodies of the door, the admin API and the webhook. Both the servers and their clients
// use these types.
package wire

import "time"

// Time formats t as the API does: RFC 3339 in UTC, with milliseconds. It returns "" for the zero time.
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

// Or returns the value of an optional field. If the field is nil, Or returns the parameter "otherwise".
func Or[T any](field *T, otherwise T) T {
	if field == nil {
		return otherwise
	}
	return *field
}
