// Package salefile reads the definition of a sale from YAML or JSON, and its
// items from the CSV of a spreadsheet or a shop system. It reports every fault,
// each with its line.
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

// These sizes are ample for the most items that a sale may have. An export has their descriptions too.
const (
	maxSaleFile  = 8 << 20
	maxItemsFile = 32 << 20
)

// Items is a CSV file of items, and how to read it.
type Items struct {
	File           string
	Columns        Choices
	SkipIncomplete bool // leave out the rows without a SKU, a price or a stock
}

// Result is what the files came to. The sale is usable only if there are no faults.
type Result struct {
	Sale   wire.NewSale
	Faults []Fault
	Notes  []string // what was left out or changed on purpose
}

// Fault is one thing that is wrong. It has no line if it is about the whole file.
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

// reader is the state of reading one file after the other.
type reader struct {
	Result
	items            Items
	file             string
	skus             map[string]position // where each was first seen
	rowNotes         []rowNote
	backorderedUnits int64 // the stocks below zero, which a row of totals counts
}

type position struct {
	file string
	line int
}

// Read reads a sale. The items of the second file, if one is named, follow its own.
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

// ReadItems reads only a CSV file, from its content, for a sale with that currency and those pools.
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

// read parses a file, and puts its faults in the order of their lines.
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

// readText returns a file as UTF-8, with \n for every kind of line ending.
func readText(file io.Reader, maxSize int) (string, error) {
	decoded := transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator))
	text, err := io.ReadAll(io.LimitReader(decoded, int64(maxSize)+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return "", errors.New(`it is not UTF-8 text; save it as UTF-8, which in Excel is "CSV UTF-8"`)
	case len(text) > maxSize:
		return "", fmt.Errorf("it is larger than %d MiB", maxSize>>20)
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

// addItem reads an item's fields, from whichever kind of file.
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
		r.fault(f.line, "give price or price_minor, not both")
	case f.has("price_minor"):
		item.Price = f.count("price_minor", required)
	default:
		item.Price = f.price(r.Sale.Currency)
	}
	if len(r.Faults) == faultsBefore { // or the check would only find those faults again
		if _, err := item.Item(); err != nil {
			r.fault(f.line, "%v", err)
		}
	}
	if first, seen := r.skus[item.SKU]; seen && item.SKU != "" {
		r.fault(f.line, "sku %q is in %s, line %d, already", item.SKU, first.file, first.line)
	} else {
		r.skus[item.SKU] = position{file: r.file, line: f.line}
	}
	r.Sale.Items = append(r.Sale.Items, item)
}

// checkItemLimit reports whether another item fits, and notes a fault if not.
func (r *reader) checkItemLimit(line int) bool {
	if len(r.Sale.Items) < sale.MaxItems {
		return true
	}
	r.fault(line, "a sale has at most %d items", sale.MaxItems)
	return false
}
