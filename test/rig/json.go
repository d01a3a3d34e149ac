package rig

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSON returns the value encoded as JSON.
func JSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// HasJSON compares two JSON documents, "got" and "want". It fails the test unless "got" contains all values of "want".
// An object in "got" may have extra fields. A field that is null in "want" must be absent from "got". Arrays must have
// the same length in both documents.
func HasJSON(t testing.TB, got, want string) {
	t.Helper()
	for _, difference := range differences(t, "", jsontext.Value(got), jsontext.Value(want)) {
		t.Errorf("%s, in:\n%.2000s", difference, got)
	}
}

// differences returns one message for each value in "want" that is missing or different in "got". Each message starts
// with the value's JSON path.
func differences(t testing.TB, path string, got, want jsontext.Value) (found []string) {
	t.Helper()
	if want.Kind() == 'n' && got == nil {
		return nil
	}
	mismatch := []string{fmt.Sprintf("%s is %.200s, want %.200s", path, string(got), string(want))}
	if got.Kind() != want.Kind() || want.Kind() == 'n' {
		return mismatch
	}
	switch want.Kind() {
	case '{':
		gotMembers := parse[map[string]jsontext.Value](t, got)
		wantMembers := parse[map[string]jsontext.Value](t, want)
		for _, name := range slices.Sorted(maps.Keys(wantMembers)) {
			found = append(found, differences(t, path+"."+name, gotMembers[name], wantMembers[name])...)
		}
	case '[':
		gotList := parse[[]jsontext.Value](t, got)
		wantList := parse[[]jsontext.Value](t, want)
		if len(gotList) != len(wantList) {
			return mismatch
		}
		for i := range wantList {
			found = append(found, differences(t, fmt.Sprintf("%s[%d]", path, i), gotList[i], wantList[i])...)
		}
	case '"':
		if parse[string](t, got) != parse[string](t, want) {
			return mismatch
		}
	default: // numbers are compared as text, because converting them to floats could lose digits
		if string(got) != string(want) {
			return mismatch
		}
	}
	return found
}

func parse[T any](t testing.TB, text jsontext.Value) (value T) {
	t.Helper()
	Check(t, json.Unmarshal(text, &value))
	return value
}
