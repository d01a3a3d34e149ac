package sale

import (
	"slices"
	"strings"
	"time"
)

// Filter selects sales. A sale must match every field that is not empty.
type Filter struct {
	States   []State
	Text     string // a part of the slug or the title, in lower case
	Metadata string // one entry of the sale's metadata, in the form "key:value"
}

// States lists all states of a sale.
func States() []State { return []State{Scheduled, Open, Paused, Ended, Closed} }

// ParseFilter validates the query parameters of a list of sales. The argument "states" is a comma-separated list.
func ParseFilter(states, text, metadata string) (Filter, error) {
	f := Filter{Text: strings.ToLower(strings.TrimSpace(text)), Metadata: metadata}
	for name := range strings.SplitSeq(states, ",") {
		state := State(strings.TrimSpace(name))
		switch {
		case states == "":
		case slices.Contains(States(), state):
			f.States = append(f.States, state)
		default:
			return f, Errorf(InvalidRequest, "state must be one of %v, or several of them with commas", States())
		}
	}
	if metadata != "" && !strings.Contains(metadata, ":") {
		return f, Errorf(InvalidRequest, "metadata must have the form KEY:VALUE, such as seller:acme")
	}
	return f, CheckText("q", text)
}

// Allows reports whether a sale in the given state can match the filter.
func (f Filter) Allows(state State) bool {
	return len(f.States) == 0 || slices.Contains(f.States, state)
}

// Matches reports whether the sale matches the filter at the given time.
func (f Filter) Matches(s *Sale, now time.Time) bool {
	return f.Allows(s.State(now)) && (f.Text == "" || strings.Contains(s.SearchText(), f.Text)) &&
		(f.Metadata == "" || slices.Contains(s.Metadata.Entries(), f.Metadata))
}

// SearchText returns the text in which [Filter.Text] is searched for.
func (s *Settings) SearchText() string { return s.Slug + "\n" + strings.ToLower(s.Title) }

// Entries returns the entries of the metadata, in the form "key:value".
func (m Metadata) Entries() (entries []string) {
	for key, value := range m.Values() {
		entries = append(entries, key+":"+value)
	}
	return entries
}

// CalendarDays is how many days before its start a sale appears in the calendar.
const CalendarDays = 7

// InCalendar reports whether the public calendar shows the sale at the given time.
func (s Sale) InCalendar(now time.Time) bool {
	isOver := s.Closed || !now.Before(s.EndsAt) || s.EndedBeforeStart()
	isSoon := !s.StartsAt.After(now.AddDate(0, 0, CalendarDays))
	return s.Listed && isSoon && !isOver && !s.Rehearsal && !s.HiddenFromPublic(now)
}
