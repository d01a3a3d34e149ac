package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// The report function prints the results as Markdown tables.
func report(w io.Writer, medians figures) error {
	_, err := io.WriteString(w, resultsTable(medians)+"\n"+costsTable(medians)+otherTable(medians))
	return err
}

func resultsTable(medians figures) string {
	var table strings.Builder
	table.WriteString("| Scenario | What is measured | Median | Ratio | Target |\n|---|---|--:|---|---|\n")
	for _, row := range reportRows() {
		value, measured := medians[row.figure]
		if !measured {
			continue
		}
		ratio, verdict := row.ratioAndVerdict(value, medians)
		name, _, _ := strings.Cut(row.figure, ".")
		fmt.Fprintf(&table, "| `%s` | %s | %s%s | %s | %s |\n",
			name, row.label, formatNumber(value), row.unit, ratio, verdict)
	}
	return table.String()
}

func costsTable(medians figures) string {
	rows := []struct{ scenario, label string }{
		{scenario: "orders", label: "Order"},
		{scenario: "tokens", label: "An order request that has a buyer token"},
		{scenario: "refusals", label: "Refused order"},
		{scenario: "polls", label: "Poll"},
		{scenario: "es256", label: "A poll that has an ES256 token"},
		{scenario: "lists", label: "A buyer's list"},
		{scenario: "real-drop", label: "All requests of one visitor of the kit"},
		{scenario: "page", label: "The sale's page"},
		{scenario: "preflights", label: "Preflight"},
	}
	var table strings.Builder
	table.WriteString("| CPU time per request | Door | Worker | Redis | MySQL | Load generator |\n")
	table.WriteString("|---|--:|--:|--:|--:|--:|\n")
	for _, row := range rows {
		if _, measured := medians[row.scenario+".cpu_door"]; !measured {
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

// otherTable compares each figure with the same figure on the binary given with the flag -other, if there is one.
func otherTable(medians figures) string {
	var rows strings.Builder
	for _, name := range slices.Sorted(maps.Keys(medians)) {
		if other := medians[otherPrefix+name]; other != 0 {
			fmt.Fprintf(&rows, "| %s | %s | %s | %s |\n",
				name, formatNumber(medians[name]), formatNumber(other), formatNumber(medians[name]/other))
		}
	}
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Figure | This build | The other build | Ratio |\n|---|--:|--:|--:|\n" + rows.String()
}

// ratioAndVerdict returns the texts for the row's columns "Ratio" and "Target". The ratio is `value` divided by the
// measurement named in row.base. If that measurement is missing, both texts are empty.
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

// The verdict method returns a text that shows the row's target and says whether the target is met. The text is empty
// if the row has no target.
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

// formatNumber uses no decimals for a number of at least 100, one decimal for a number of at least 10, and two decimals
// for a smaller number.
func formatNumber(n float64) string {
	switch {
	case n >= 100:
		return message.NewPrinter(language.English).Sprintf("%.0f", n)
	case n >= 10:
		return fmt.Sprintf("%.1f", n)
	}
	return fmt.Sprintf("%.2f", n)
}
