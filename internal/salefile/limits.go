package salefile

import (
	"fmt"
	"strings"
)

// Together, these limits keep the memory that is needed to read one file below 200 MB. If you raise a limit, run the
// tests in memory_test.go. The page docs/item-files.md lists the limits for users.
const (
	// The limit for item files is higher than the limit for sale files, because a shop system's export also contains
	// product descriptions.
	maxSaleFile  = 8 << 20
	maxItemsFile = 32 << 20

	// maxRows is much higher than the maximum number of items, because a shop system's export also has rows for
	// pictures, parent products and translations.
	maxRows          = 100_000
	maxRowBytes      = 1 << 20
	maxRowSeparators = 50_000
	// maxColumns and maxCells do not count the empty cells at the end of a row.
	maxColumns = 2_000
	maxCells   = 5_000_000

	// The search for the header ends after this many title rows, or after this much text in title rows.
	maxTitles       = 100
	maxTitleBytes   = 256 << 10
	maxHeadingBytes = 300

	// maxValueBytes is longer than every valid value of a field, except for a sale's description.
	maxValueBytes = 2_000
	maxFaults     = 10_000
)

var (
	errTooManyRows = fmt.Errorf("a file can have at most %d rows; "+
		"remove the rows that this sale does not need", maxRows)
	errTooManyColumns = fmt.Errorf("a table can have at most %d columns; "+
		"remove the values that are further to the right", maxColumns)
	errTooManyCells = fmt.Errorf("a table can have at most %d cells, including the empty cells between values; "+
		"remove the rows and columns that this sale does not need", maxCells)
	errTooMuchText = fmt.Errorf("the cells contain more than %d MiB of text; "+
		"remove the rows and columns that this sale does not need", maxItemsFile>>20)
)

// clip cuts a long value, such as a product's description. The cut value is still longer than [maxValueBytes], so the
// value is refused if it is used for a field.
func clip(value string) string {
	if len(value) <= maxValueBytes {
		return value
	}
	return strings.ToValidUTF8(value[:maxValueBytes], "") + " […]"
}
