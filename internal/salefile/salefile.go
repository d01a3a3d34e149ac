// Package salefile reads a sale's definition from a YAML or JSON file. The package also reads items from a CSV file,
// which may come from a spreadsheet or from a shop system's product export. Each error in a file is reported as a
// [Fault] with a line number.
package salefile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// These file size limits are large enough for a sale with the maximum number of items. The limit for CSV files is
// higher, because a shop system's export also contains product descriptions.
const (
	maxSaleFile  = 8 << 20
	maxItemsFile = 32 << 20
)

// Items contains the name of a CSV file of items, and the options for reading the file.
type Items struct {
	File           string
	Columns        ColumnChoices
	SkipIncomplete bool // skip the rows that have no SKU, no price or no stock
}

// Result is the outcome of reading the files. Sale is valid only if Faults is empty.
type Result struct {
	Sale   wire.NewSale
	Faults []Fault
	Notes  []string // messages for the user about rows, columns and values that were skipped or adjusted
}

// Fault is one error in a file. Line is 0 if the error concerns the whole file.
type Fault struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

func (f Fault) String() string {
	if f.Line == 0 {
		return f.File + ": " + f.Message
	}
	return fmt.Sprintf("%s, line %d: %s", f.File, f.Line, f.Message)
}

// The reader type reads the sale's YAML or JSON file and then the CSV file of items. It collects the result of both
// files.
type reader struct {
	Result
	items    Items
	file     string
	skus     map[string]position // the file and line in which each SKU first appeared
	rowNotes []rowNote
	// backorderedUnits is the sum of all negative stocks in the file, as a positive number. It is needed to recognise a
	// spreadsheet's "Total" row. The spreadsheet's total includes the negative stocks, but each negative stock is
	// imported as 0. So the total is lower than the sum of the imported stocks by this amount.
	backorderedUnits int64
}

type position struct {
	file string
	line int
}

// Read reads a sale from a YAML or JSON file. If items.File is set, the items in that CSV file are appended to the
// sale's items.
func Read(saleFile string, items Items) Result {
	r := &reader{items: items, skus: map[string]position{}}
	r.readFile(saleFile, maxSaleFile, r.readDocument)
	if items.File != "" {
		r.readFile(items.File, maxItemsFile, r.readTable)
	}
	if len(r.Faults) == 0 {
		r.file = saleFile
		if _, err := r.Sale.Create(); err != nil {
			r.fault(0, "%v", err)
		}
	}
	return r.Result
}

// ReadItems reads only the items, from CSV content. It checks the items against the given currency and pools.
func ReadItems(content io.Reader, items Items, currency string, pools []wire.NewPool) Result {
	r := &reader{items: items, file: items.File, skus: map[string]position{}}
	r.Sale = wire.NewSale{Currency: currency, Pools: pools}
	r.read(content, maxItemsFile, r.readTable)
	return r.Result
}

func (r *reader) readFile(path string, maxSize int, parse func(text string)) {
	r.file = path
	file, err := os.Open(path)
	if err != nil {
		r.fault(0, "%v", errors.Unwrap(err))
		return
	}
	defer file.Close()
	r.read(file, maxSize, parse)
}

// The read method parses one file, and sorts that file's faults by line number.
func (r *reader) read(file io.Reader, maxSize int, parse func(text string)) {
	text, err := readText(file, maxSize)
	if err != nil {
		r.fault(0, "%v", err)
		return
	}
	faultsBefore := len(r.Faults)
	parse(text)
	slices.SortStableFunc(r.Faults[faultsBefore:], func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
}

// readText returns the file's content as UTF-8, with all line endings converted to \n.
func readText(file io.Reader, maxSize int) (string, error) {
	decoded := transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator))
	text, err := io.ReadAll(io.LimitReader(decoded, int64(maxSize)+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return "", errors.New(`the file is not UTF-8 text; save it as UTF-8 (in Excel, choose "CSV UTF-8")`)
	case len(text) > maxSize:
		return "", fmt.Errorf("the file is larger than the limit of %d MiB", maxSize>>20)
	case err != nil:
		return "", err
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

func (r *reader) fault(line int, format string, args ...any) {
	r.Faults = append(r.Faults, Fault{File: r.file, Line: line, Message: fmt.Sprintf(format, args...)})
}

func (r *reader) note(format string, args ...any) {
	r.Notes = append(r.Notes, r.file+": "+fmt.Sprintf(format, args...))
}

// addItem validates the fields of one item, and adds the item to the sale. The fields may come from YAML, JSON or CSV.
func (r *reader) addItem(f *fields) {
	faultsBefore := len(r.Faults)
	item := wire.NewItem{
		SKU:           f.text("sku", required),
		Name:          singleSpaced(f.text("name", optional)),
		Stock:         f.count("stock", required),
		LimitPerBuyer: f.count("limit_per_buyer", optional),
		Paused:        f.flag("paused"),
		Pools:         r.poolsOf(f),
	}
	switch {
	case f.has("price") && f.has("price_minor"):
		r.fault(f.line, "the item has both price and price_minor; remove one of them")
	case f.has("price_minor"):
		item.Price = f.count("price_minor", required)
	default:
		item.Price = f.price(r.Sale.Currency)
	}
	// Skip the item's validation if a field could not be read, because the validation would report the same errors
	// again.
	if len(r.Faults) == faultsBefore {
		if _, err := item.Item(); err != nil {
			r.fault(f.line, "%v", err)
		}
	}
	if first, seen := r.skus[item.SKU]; seen && item.SKU != "" {
		r.fault(f.line, "sku %q is already used in %s, line %d; each item needs its own SKU",
			item.SKU, first.file, first.line)
	} else {
		r.skus[item.SKU] = position{file: r.file, line: f.line}
	}
	r.Sale.Items = append(r.Sale.Items, item)
}

// checkItemLimit reports whether the sale has room for one more item. If not, checkItemLimit also adds a [Fault].
func (r *reader) checkItemLimit(line int) bool {
	if len(r.Sale.Items) < sale.MaxItems {
		return true
	}
	r.fault(line, "there are too many items; a sale can have at most %d", sale.MaxItems)
	return false
}
