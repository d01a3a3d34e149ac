package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// report prints what was measured, as two Markdown tables.
func report(w io.Writer, medians figures) error {
	_, err := io.WriteString(w, resultsTable(medians)+"\n"+costsTable(medians))
	return err
}

func resultsTable(medians figures) string {
	var table strings.Builder
	table.WriteString("| Work | Median | Ratio | Target |\n|---|--:|---|---|\n")
	for _, row := range reportRows() {
		value, measured := medians[row.figure]
		if !measured {
			continue
		}
		ratio, verdict := row.ratioAndVerdict(value, medians)
		fmt.Fprintf(&table, "| %s | %s%s | %s | %s |\n", row.label, formatNumber(value), row.unit, ratio, verdict)
	}
	return table.String()
}

func costsTable(medians figures) string {
	rows := []struct{ scenario, label string }{
		{scenario: "orders", label: "Order"},
		{scenario: "tokens", label: "Order with a token"},
		{scenario: "refusals", label: "Refusal"},
		{scenario: "polls", label: "Poll"},
		{scenario: "page", label: "Page"},
		{scenario: "preflights", label: "Preflight"},
	}
	var table strings.Builder
	table.WriteString("| Processor time for one | Door | Worker | Redis | MySQL | The load itself |\n")
	table.WriteString("|---|--:|--:|--:|--:|--:|\n")
	for _, row := range rows {
		if _, measured := medians[row.scenario+".rate"]; !measured {
			continue
		}
		table.WriteString("| " + row.label + " |")
		for _, process := range []string{"door", "worker", "redis", "mysql", "load"} {
			fmt.Fprintf(&table, " %.1f µs |", medians[row.scenario+".cpu_"+process])
		}
		table.WriteString("\n")
	}
	return table.String()
}

// ratioAndVerdict returns the line's last two cells. Both are empty if it has a base that was not measured.
func (row reportRow) ratioAndVerdict(value float64, medians figures) (ratio, verdict string) {
	if row.base == "" {
		return "", row.verdict(value)
	}
	base, measured := medians[row.base]
	if !measured {
		return "", ""
	}
	baseScenario, _, _ := strings.Cut(row.base, ".")
	return formatNumber(value/base) + " × " + baseScenario, row.verdict(value / base)
}

// verdict names the line's target, if it has one, and says whether it was met.
func (row reportRow) verdict(judged float64) string {
	switch {
	case row.atMost != 0:
		return formatVerdict("at most", row.atMost, judged <= row.atMost)
	case row.atLeast != 0:
		return formatVerdict("at least", row.atLeast, judged >= row.atLeast)
	}
	return ""
}

func formatVerdict(bound string, target float64, met bool) string {
	text := bound + " " + strconv.FormatFloat(target, 'f', -1, 64)
	if met {
		return text + ": met"
	}
	return text + ": **missed**"
}

// formatNumber shows fewer decimals, the larger the number is.
func formatNumber(n float64) string {
	switch {
	case n >= 100:
		return message.NewPrinter(language.English).Sprintf("%.0f", n)
	case n >= 10:
		return fmt.Sprintf("%.1f", n)
	}
	return fmt.Sprintf("%.2f", n)
}
