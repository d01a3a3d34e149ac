package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"doorbuster/internal/wire"
)

// zonesWithClockChanges names one time zone for each combination of a UTC offset and a rule for daylight saving time.
// Go cannot list the zones of its time zone database.
const zonesWithClockChanges = `Africa/Cairo Africa/Casablanca America/Adak America/Anchorage America/Chicago
	America/Denver America/Halifax America/Havana America/Los_Angeles America/Miquelon America/New_York America/Nuuk
	America/Santiago America/St_Johns Asia/Beirut Asia/Gaza Asia/Jerusalem Atlantic/Azores Australia/Adelaide
	Australia/Lord_Howe Australia/Sydney Europe/Athens Europe/Berlin Europe/Chisinau Europe/London Pacific/Auckland
	Pacific/Chatham Pacific/Easter Pacific/Norfolk`

// checkZone handles an offset in --starts-at that does not fit the zone. The user then probably means another zone.
// checkZone returns an error if that other zone could give the copy different times, unless the user has chosen the
// zone with --time-zone. Otherwise checkZone prints a note.
func (c *copyCommand) checkZone(original wire.NewSale, zone *time.Location) error {
	start, err := time.Parse(time.RFC3339, c.StartsAt)
	if err != nil || hasOffsetOf(start, zone) {
		return err
	}
	mismatch := fmt.Sprintf("UTC offset in --starts-at is %s, but %s has the offset %s at that time",
		start.Format("-07:00"), cmp.Or(c.TimeZone, "this machine's time zone"), start.In(zone).Format("-07:00"))
	if c.TimeZone == "" && dependsOnZone(original, start, zone) {
		return badInput{fmt.Errorf("the %s; a change of the clocks could move the sale's other times to the wrong "+
			"hour, so no copy was created; name the sale's time zone, as in --time-zone Europe/Berlin", mismatch)}
	}
	fmt.Fprintf(os.Stderr, "The %s. In that time zone, the copy starts at %s.\n",
		mismatch, start.In(zone).Format(time.DateTime))
	return nil
}

// dependsOnZone reports whether the copy would get different times in any time zone that fits the offset of start.
func dependsOnZone(original wire.NewSale, start time.Time, zone *time.Location) bool {
	timesIn := func(zone *time.Location) [3]string {
		s := original
		if err := moveTimes(&s, start, zone); err != nil {
			return [3]string{} // the command reports this error when it moves the times itself
		}
		return [3]string{s.EarlyStartsAt, s.DrawAt, s.EndsAt}
	}
	planned := timesIn(zone)
	for name := range strings.FieldsSeq(zonesWithClockChanges) {
		other, err := time.LoadLocation(name)
		if err == nil && hasOffsetOf(start, other) && timesIn(other) != planned {
			return true
		}
	}
	// All zones whose clocks never change give the same times as UTC.
	return timesIn(time.UTC) != planned
}

// hasOffsetOf reports whether t has the UTC offset that the zone has at that time.
func hasOffsetOf(t time.Time, zone *time.Location) bool {
	return clockReading(t).Equal(clockReading(t.In(zone)))
}
