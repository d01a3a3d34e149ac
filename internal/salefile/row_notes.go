package salefile

import (
	"strconv"
	"strings"
)

// rowNote is a message for the user, with the line numbers of all affected rows.
type rowNote struct {
	text  string
	lines []string
}

func (r *reader) noteRow(line int, text string) {
	for i := range r.rowNotes {
		if r.rowNotes[i].text == text {
			r.rowNotes[i].lines = append(r.rowNotes[i].lines, strconv.Itoa(line))
			return
		}
	}
	r.rowNotes = append(r.rowNotes, rowNote{text: text, lines: []string{strconv.Itoa(line)}})
}

// flushRowNotes adds the collected messages about rows to the result. Each message appears once, with the line numbers
// of up to 20 affected rows.
func (r *reader) flushRowNotes() {
	const maxLines = 20
	for _, note := range r.rowNotes {
		count := len(note.lines)
		lines := strings.Join(note.lines[:min(count, maxLines)], ", ")
		switch {
		case count == 1:
			r.note("line %s: %s", lines, note.text)
		case count <= maxLines:
			r.note("lines %s: %s", lines, note.text)
		default:
			r.note("lines %s and %d more: %s", lines, count-maxLines, note.text)
		}
	}
	r.rowNotes = nil
}
