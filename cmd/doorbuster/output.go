package main

import (
	"bufio"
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

// show prints the result of an API call. If the user has passed --json, show prints JSON. Otherwise, show calls
// printText. If err is not nil, show prints nothing and returns err.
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

// printTable prints the rows in aligned columns.
func printTable(rows ...[]string) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(wire.Each(row, printable), "\t"))
	}
	_ = w.Flush() // a failed write to stdout is not worth reporting
}

// printable makes text safe to print on a terminal. If the text contains control characters, the text is quoted and
// escaped. Unicode characters that reverse the writing direction count as control characters.
func printable(text string) string {
	isUnsafe := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	if strings.ContainsFunc(text, isUnsafe) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// localTime converts an RFC 3339 time from the API to this machine's time zone, and formats it for display.
func localTime(text string) string {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return text
	}
	return t.Local().Format("2006-01-02 15:04:05 MST")
}

// period returns "from START to END", with both times in this machine's time zone.
func period(start, end string) string {
	return "from " + localTime(start) + " to " + localTime(end)
}

// The function "confirmed" asks a question on the terminal, and reports whether the user has typed "yes".
func confirmed(question string) bool {
	fmt.Fprint(os.Stderr, question)
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil {
		fmt.Fprintln(os.Stderr)
	}
	return strings.EqualFold(strings.TrimSpace(answer), "yes")
}
