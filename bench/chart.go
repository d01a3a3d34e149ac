package main

import (
	"fmt"
	"os"
	"strings"
)

// chart draws the main rates as bars, each group to a scale of its own.
func chart(path string, medians figures) error {
	type bar struct{ label, scenario string }
	const left, longest, pitch = 250, 420, 24
	var svg strings.Builder
	y := 0
	for _, group := range []struct {
		title      string
		references int // its first bars
		bars       []bar
	}{
		{"Orders committed a second", 2, []bar{
			{"Direct", "direct"}, {"Textbook", "textbook"}, {"One hot item", "orders"}, {"With buyer tokens", "tokens"},
			{"Over 5,000 items", "items"}, {"Over 100 sales", "sales"}, {"Stores 1 ms away", "distant"}, {"appendfsync always", "synced"},
		}},
		{"Other requests a second", 1, []bar{{"Empty handler", "empty"}, {"Refusals", "refusals"}, {"Status polls", "polls"}, {"The sale's page", "page"}}},
	} {
		var most float64
		for _, b := range group.bars {
			most = max(most, medians[b.scenario+".rate"])
		}
		y += 3 * pitch / 2
		fmt.Fprintf(&svg, "<text x='16' y='%d' font-weight='bold'>%s</text>\n", y, group.title)
		for i, b := range group.bars {
			value, colour := medians[b.scenario+".rate"], "#1d55d3"
			if y += pitch; i < group.references {
				colour = "#8b93a1"
			}
			width := longest * value / most
			fmt.Fprintf(&svg, "<text x='%d' y='%d' text-anchor='end'>%s</text><rect x='%d' y='%d' width='%.0f' height='17' fill='%s'/><text x='%.0f' y='%d'>%s</text>\n",
				left-8, y, b.label, left, y-13, width, colour, left+width+8, y, number(value))
		}
	}
	return os.WriteFile(path, fmt.Appendf(nil, "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 %d' font-family='sans-serif' font-size='14'>\n"+
		"<rect width='100%%' height='100%%' fill='#fff'/>\n%s</svg>\n", y+pitch, svg.String()), 0o644)
}
