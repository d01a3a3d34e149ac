package main

import (
	"strings"
	"testing"
	"time"

	"doorbuster/test/rig"
)

func TestACopyKeepsItsLocalHoursWhenTheClocksChange(t *testing.T) {
	term := newTerminal(t)
	term.write("sale.yml", `{slug: kicks, currency: EUR, limit_per_buyer: 1, payment_window_seconds: 600,
  early_starts_at: 2031-03-07T09:00:00+01:00, early_scope: members, starts_at: 2031-03-08T10:00:00+01:00,
  draw_at: 2031-03-09T10:00:00+01:00, ends_at: 2031-03-10T18:00:00+01:00, waiting_list: true,
  items: [{sku: shoe, price: 5, stock: 5}]}`)
	term.run("sale create sale.yml", 0)

	// In Berlin, the clocks change on 30 March 2031.
	const start = " --starts-at 2031-03-29T10:00:00+01:00"
	for slug, command := range map[string]string{
		"local": "TZ=Europe/Berlin sale copy kicks local" + start,
		"named": "sale copy kicks named --time-zone Europe/Berlin" + start,
	} {
		term.run(command, 0, "2031-03-28 09:00:00 CET", "2031-03-29 10:00:00 CET", "2031-03-30 10:00:00 CEST",
			"2031-03-31 18:00:00 CEST")
		term.Admin.Get("/v1/sales/" + slug).Has(`{"early_starts_at": "2031-03-28T08:00:00.000Z",
			"draw_at": "2031-03-30T08:00:00.000Z", "ends_at": "2031-03-31T16:00:00.000Z"}`)
	}
	term.run("TZ=UTC sale copy kicks utc"+start, exitUsage, "no copy was created", "--time-zone Europe/Berlin")
	term.run("sale show utc", exitFailed, "sale_not_found")
	term.run("sale copy kicks utc --time-zone UTC"+start, 0, "UTC has the offset +00:00", "2031-03-30 09:00:00 UTC")
	// No clocks change near these starts, so the time zone does not matter.
	term.run("TZ=UTC sale copy kicks june --starts-at 2031-06-01T10:00:00+02:00", 0, "2031-06-02 08:00:00 UTC")
	term.run("TZ=UTC sale copy kicks tokyo --starts-at 2031-03-29T10:00:00+09:00", 0, "2031-03-30 01:00:00 UTC")
	// The clocks of this machine change, but the clocks in Tokyo do not.
	term.run("TZ=Europe/Berlin sale copy kicks far --starts-at 2031-03-29T10:00:00+09:00", exitUsage, "--time-zone")
	term.run("sale copy kicks other --time-zone Berlin"+start, exitUsage, "not the name of a time zone")
}

func TestACopyOfARaffleThatEndedBeforeItsDrawNeedsAnEndTime(t *testing.T) {
	term := newTerminal(t)
	term.write("sale.yml", `{slug: kicks, currency: EUR, limit_per_buyer: 1, payment_window_seconds: 600,
  starts_at: 2020-03-08T10:00:00Z, draw_at: 2031-03-09T10:00:00Z, ends_at: 2031-03-10T18:00:00Z, waiting_list: true,
  items: [{sku: shoe, price: 5, stock: 5}]}`)
	term.run("sale create sale.yml", 0)
	term.Admin.Do("PATCH /v1/sales/kicks", `{"ends_at": "2021-01-01T00:00:00Z"}`).Is("200")

	const command = "TZ=UTC sale copy kicks again --starts-at 2032-01-01T10:00:00Z"
	term.run(command, exitUsage, "was ended before", "--ends-at")
	term.run(command+" --ends-at 2044-01-01T10:00:00Z", 0, "again is scheduled", "2044-01-01 10:00:00 UTC")
}

func TestEveryListedTimeZoneExists(t *testing.T) {
	for name := range strings.FieldsSeq(zonesWithClockChanges) {
		rig.Must(time.LoadLocation(name))(t)
	}
}

func TestACopiedTimeStaysValidInASkippedOrRepeatedHour(t *testing.T) {
	zone := rig.Must(time.LoadLocation("America/New_York"))(t)
	at := func(text string) time.Time { return rig.Must(time.Parse("2006-01-02 15:04 -07", text))(t).In(zone) }
	for _, c := range []struct{ oldStart, oldEnd, newStart, want string }{
		{"2031-03-01 01:30 -05", "2031-03-01 02:30 -05", "2031-03-09 01:30 -05", "2031-03-09 03:30 -04"},
		{"2031-03-01 01:10 -05", "2031-03-01 01:40 -05", "2031-11-02 01:10 -05", "2031-11-02 01:40 -05"},
		{"2031-11-02 01:40 -04", "2031-11-02 01:10 -05", "2031-12-01 10:00 -05", "2031-12-01 10:30 -05"},
		{"2031-11-01 10:00 -04", "2031-11-02 10:00 -05", "2031-12-01 10:00 -05", "2031-12-02 10:00 -05"},
	} {
		if got := moveTime(at(c.oldEnd), at(c.oldStart), at(c.newStart)); !got.Equal(at(c.want)) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
