package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// report prints the lines that were measured, as a Markdown table.
func report(w io.Writer, medians figures) error {
	var table strings.Builder
	table.WriteString("| Work | Median | Ratio | Target |\n|---|--:|---|---|\n")
	for _, l := range lines() {
		value, measured := medians[l.figure]
		if !measured {
			continue
		}
		judged, ratio, target := value, "", ""
		base, based := medians[l.base]
		if based {
			judged = value / base
			ratio = number(judged) + " × " + l.base[:strings.Index(l.base, ".")]
		}
		if based || l.base == "" {
			target = l.verdict(judged)
		}
		fmt.Fprintf(&table, "| %s | %s%s | %s | %s |\n", l.label, number(value), l.unit, ratio, target)
	}
	table.WriteString("\n| Processor time for one | Door | Worker | Redis | MySQL | The load itself |\n|---|--:|--:|--:|--:|--:|\n")
	for _, s := range [][2]string{{"orders", "Order"}, {"tokens", "Order with a token"}, {"refusals", "Refusal"}, {"polls", "Poll"}, {"page", "Page"}} {
		if _, measured := medians[s[0]+".rate"]; measured {
			table.WriteString("| " + s[1] + " |")
			for _, process := range []string{"door", "worker", "redis", "mysql", "load"} {
				fmt.Fprintf(&table, " %.1f µs |", medians[s[0]+".cpu_"+process])
			}
			table.WriteString("\n")
		}
	}
	_, err := io.WriteString(w, table.String())
	return err
}

func (l line) verdict(judged float64) string {
	bound, target, met := "at least ", l.least, judged >= l.least
	if l.most != 0 {
		bound, target, met = "at most ", l.most, judged <= l.most
	}
	if target == 0 {
		return ""
	}
	bound += strconv.FormatFloat(target, 'f', -1, 64)
	if met {
		return bound + ": met"
	}
	return bound + ": **missed**"
}

func number(n float64) string {
	switch {
	case n >= 100:
		return message.NewPrinter(language.English).Sprintf("%.0f", n)
	case n >= 10:
		return fmt.Sprintf("%.1f", n)
	}
	return fmt.Sprintf("%.2f", n)
}
