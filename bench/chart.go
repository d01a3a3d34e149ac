package main

import (
	"fmt"
	"os"
	"strings"
)

// These are the chart's dimensions, in pixels.
const (
	barsLeft   = 250
	longestBar = 420
	rowHeight  = 24
)

// A bar in the chart shows the throughput of one scenario.
type bar struct {
	label, scenario string
	reference       bool // true if the scenario measures a reference server instead of Doorbuster
}

// barGroup is a set of bars that use the same scale.
type barGroup struct {
	title string
	bars  []bar
}

func barGroups() []barGroup {
	return []barGroup{
		{title: "Orders committed per second", bars: []bar{
			{label: "MySQL with SKIP LOCKED", scenario: "skip-locked", reference: true},
			{label: "Direct", scenario: "direct", reference: true},
			{label: "Textbook", scenario: "textbook", reference: true},
			{label: "All for the same item", scenario: "orders"},
			{label: "With buyer tokens", scenario: "tokens"},
			{label: "Over 5,000 items", scenario: "items"},
			{label: "Over 100 sales", scenario: "sales"},
			{label: "With 1 ms more latency", scenario: "distant"},
			{label: "appendfsync everysec", scenario: "unsynced"},
		}},
		{title: "Other requests per second", bars: []bar{
			{label: "Empty handler", scenario: "empty", reference: true},
			{label: "Refusals", scenario: "refusals"},
			{label: "Status polls", scenario: "polls"},
			{label: "The sale's page", scenario: "page"},
		}},
	}
}

const svgFrame = `<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 %d' font-family='sans-serif' font-size='14'>
<rect width='100%%' height='100%%' fill='#fff'/>
%s</svg>
`

// writeChart writes an SVG bar chart of the main throughput results.
func writeChart(path string, medians figures) error {
	var svg strings.Builder
	y := 0
	for _, group := range barGroups() {
		var highest float64
		for _, b := range group.bars {
			highest = max(highest, medians[b.scenario+".rate"])
		}
		y += 3 * rowHeight / 2
		fmt.Fprintf(&svg, "<text x='16' y='%d' font-weight='bold'>%s</text>\n", y, group.title)
		for _, b := range group.bars {
			y += rowHeight
			b.draw(&svg, y, medians[b.scenario+".rate"], highest)
		}
	}
	return os.WriteFile(path, fmt.Appendf(nil, svgFrame, y+rowHeight, svg.String()), 0o644)
}

func (b bar) draw(svg *strings.Builder, y int, value, highest float64) {
	colour := "#1d55d3"
	if b.reference {
		colour = "#8b93a1"
	}
	width := longestBar * value / highest
	fmt.Fprintf(svg, "<text x='%d' y='%d' text-anchor='end'>%s</text>", barsLeft-8, y, b.label)
	fmt.Fprintf(svg, "<rect x='%d' y='%d' width='%.0f' height='17' fill='%s'/>", barsLeft, y-13, width, colour)
	fmt.Fprintf(svg, "<text x='%.0f' y='%d'>%s</text>\n", barsLeft+width+8, y, formatNumber(value))
}
