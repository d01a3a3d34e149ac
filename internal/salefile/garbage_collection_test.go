package salefile_test

import (
	"runtime"
	"strings"
	"testing"
)

// This test must not be parallel, because it counts the collections of the whole process.
func TestOnlyALargeFileForcesAGarbageCollection(t *testing.T) {
	const table = "sku,price,stock\ntea,8,3\n"
	for name, c := range map[string]struct {
		content string
		isLarge bool
	}{
		"a small CSV file":                       {table, false},
		"a small workbook":                       {newBook(t, "sku|price|stock", "tea|8|3").content(), false},
		"a large CSV file":                       {table + strings.Repeat(strings.Repeat(" ", 1000)+"\n", 1100), true},
		"a workbook that is large when unpacked": {withRows(t, strings.Repeat("<row></row>", 99_000)), true},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		read(t, settings, c.content)
		runtime.ReadMemStats(&after)
		if forced := after.NumForcedGC > before.NumForcedGC; forced != c.isLarge {
			t.Errorf("%s: a collection was forced: %t", name, forced)
		}
	}
}
