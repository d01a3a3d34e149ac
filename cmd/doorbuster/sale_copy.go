package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // --time-zone must also work on a machine that has no time zone database

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

//nolint:lll // A struct tag cannot be split across lines.
type copyCommand struct {
	OneSale
	New      string  `arg:"" help:"The slug for the new sale"`
	StartsAt string  `required:"" placeholder:"TIME" help:"The time at which the new sale starts, such as 2027-03-01T10:00:00+01:00. The end time, the draw time and the early start time move with the start time. They keep their local hours, even if the clocks change for daylight saving time"`
	TimeZone string  `placeholder:"ZONE" help:"The time zone in which the sale's times keep their local hours, such as Europe/Berlin. The default is this machine's time zone. You must set this flag if the offset in --starts-at does not fit this machine's time zone, and a change of the clocks could move one of the times"`
	EndsAt   *string `placeholder:"TIME" help:"The time at which the new sale ends. By default, the end time moves with the start time. So if you ended the original sale early, the new sale also gets the shorter duration, unless you set this flag"`
	Title    *string `help:"The title of the new sale. By default, the title is copied from the original sale"`
}

func (c *copyCommand) Run(ctx context.Context) error {
	startsAt, err := sale.ParseTime("--starts-at", c.StartsAt)
	if err != nil {
		return badInput{err}
	}
	zone, err := time.LoadLocation(cmp.Or(c.TimeZone, "Local"))
	if err != nil {
		return badInput{fmt.Errorf("--time-zone %q is not the name of a time zone, such as Europe/Berlin", c.TimeZone)}
	}
	admin := c.Remote.client()
	definition, err := client.Get[wire.NewSale](ctx, admin, client.Path("sales", c.Sale, "definition"))
	if err != nil {
		return err
	}
	if c.EndsAt != nil {
		definition.EndsAt = "" // the original end time is not needed
	} else if endsTooEarly(definition) {
		return badInput{errors.New("the original sale was ended before its start or its draw, so its end time " +
			"cannot be copied; set the end time of the new sale with --ends-at")}
	}
	if err := c.checkZone(definition, zone); err != nil {
		return err
	}
	if err := moveTimes(&definition, startsAt, zone); err != nil {
		return err
	}
	if definition.Title == definition.Slug {
		definition.Title = c.New
	}
	definition.Slug = c.New
	definition.Title = wire.Or(c.Title, definition.Title)
	definition.EndsAt = wire.Or(c.EndsAt, definition.EndsAt)
	definition.Paused = false
	created, err := admin.CreateSale(ctx, definition)
	return show(c.Remote, created, err, func(s wire.Sale) { printCopy(s, zone) })
}

// endsTooEarly reports whether the sale ends at or before its start or its draw. A new sale cannot have such times.
func endsTooEarly(s wire.NewSale) bool {
	end, endErr := time.Parse(time.RFC3339, s.EndsAt)
	isTooLate := func(text string) bool {
		t, err := time.Parse(time.RFC3339, text)
		return err == nil && !t.Before(end)
	}
	return endErr == nil && (isTooLate(s.StartsAt) || isTooLate(s.DrawAt))
}

// printCopy prints all times of the new sale in the given time zone.
func printCopy(s wire.Sale, zone *time.Location) {
	fmt.Printf("The sale %s is %s, with %d items.\n", s.Slug, s.State, len(s.Items))
	var rows [][]string
	for _, entry := range []struct{ label, text string }{
		{"Early access", s.EarlyStartsAt}, {"Start", s.StartsAt}, {"Draw", s.DrawAt}, {"End", s.EndsAt},
	} {
		// The text is empty if the sale does not have this time.
		if t, err := time.Parse(time.RFC3339, entry.text); err == nil {
			rows = append(rows, []string{entry.label, t.In(zone).Format("2006-01-02 15:04:05 MST")})
		}
	}
	printTable(rows...)
}

// moveTimes sets the sale's start to startsAt, and moves the sale's other times with the start.
func moveTimes(s *wire.NewSale, startsAt time.Time, zone *time.Location) error {
	start, err := time.Parse(time.RFC3339, s.StartsAt)
	if err != nil {
		return err
	}
	for _, text := range []*string{&s.StartsAt, &s.EndsAt, &s.DrawAt, &s.EarlyStartsAt} {
		if *text == "" {
			continue
		}
		t, err := time.Parse(time.RFC3339, *text)
		if err != nil {
			return err
		}
		*text = wire.Time(moveTime(t.In(zone), start.In(zone), startsAt.In(zone)))
	}
	return nil
}

// moveTime returns the time that is as far from newStart as t is from oldStart, measured on the local clock. For
// example, a draw at 10:00 on the day after the start is again at 10:00, even if the clocks change in that night. All
// three times must be in the same time zone.
//
// A change of the clocks skips or repeats an hour. If the result would be in the skipped hour, or on the wrong side of
// the start, moveTime keeps the real duration between the two times instead.
func moveTime(t, oldStart, newStart time.Time) time.Time {
	wanted := clockReading(newStart).Add(clockReading(t).Sub(clockReading(oldStart)))
	moved := withZone(wanted, newStart.Location())
	if !clockReading(moved).Equal(wanted) || moved.Compare(newStart) != t.Compare(oldStart) {
		return newStart.Add(t.Sub(oldStart))
	}
	return moved
}

// clockReading returns the date and the time that a clock in t's time zone shows. The result is in UTC, where every day
// has 24 hours.
func clockReading(t time.Time) time.Time { return withZone(t, time.UTC) }

// withZone returns the time at which a clock in the zone shows the same date and time as t.
func withZone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}
