package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"doorbuster/internal/wire"
)

// show prints a call's document: as JSON if that was asked for, or else for people.
// If the call has failed, it prints nothing and returns err.
func show[T any](r remote, document T, err error, printText func(T)) error {
	switch {
	case err != nil:
		return err
	case r.JSON:
		return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), document)
	}
	printText(document)
	return nil
}

// printTable prints rows in columns.
func printTable(rows ...[]string) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(wire.Each(row, printable), "\t"))
	}
	_ = w.Flush() // there is nowhere else to say that the output is closed
}

// printable quotes text that could steer the terminal or reverse the direction of a line.
func printable(text string) string {
	isUnsafe := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	if strings.ContainsFunc(text, isUnsafe) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// localTime returns a document's time in this machine's zone.
func localTime(text string) string {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return text
	}
	return t.Local().Format("2006-01-02 15:04:05 MST")
}

// period returns "from … to …", in this machine's zone.
func period(start, end string) string {
	return "from " + localTime(start) + " to " + localTime(end)
}
