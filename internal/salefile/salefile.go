// Package salefile reads a sale's definition from a YAML or JSON file. The package also reads items from an item
// file, which is a CSV file or an .xlsx workbook. An item file may come from a spreadsheet or from a shop system's
// product export. Each error in a file is reported as a [Fault] with a line number.
package salefile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Items contains the name of an item file, and the options for reading the file.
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

// The reader type reads the sale's YAML or JSON file and then the item file. It collects the result of both files.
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

// Read reads a sale from a YAML or JSON file. If items.File is set, the items in that item file are appended to the
// sale's items.
func Read(saleFile string, items Items) Result {
	r := &reader{items: items, skus: map[string]position{}}
	r.readFile(saleFile, r.readDocument)
	if items.File != "" {
		r.readFile(items.File, r.readItemFile)
	}
	if len(r.Faults) == 0 {
		r.file = saleFile
		if _, err := r.Sale.Create(); err != nil {
			r.fault(0, "%v", err)
		}
	}
	return r.Result
}

// ReadItems reads only the items, from the content of a CSV file or a workbook. It checks the items against the given
// currency and pools.
func ReadItems(content io.Reader, items Items, currency string, pools []wire.NewPool) Result {
	r := &reader{items: items, file: items.File, skus: map[string]position{}}
	r.Sale = wire.NewSale{Currency: currency, Pools: pools}
	r.read(content, r.readItemFile)
	return r.Result
}

func (r *reader) readFile(path string, parse func(io.Reader) error) {
	r.file = path
	file, err := os.Open(path)
	if err != nil {
		r.fault(0, "%v", errors.Unwrap(err))
		return
	}
	defer file.Close()
	r.read(file, parse)
}

// The read method parses one file, and sorts that file's faults by line number. The function "parse" returns an error
// if it cannot read the file at all.
func (r *reader) read(file io.Reader, parse func(io.Reader) error) {
	faultsBefore := len(r.Faults)
	if err := parse(file); err != nil {
		line := 0
		if located, hasLine := errors.AsType[lineError](err); hasLine {
			line = located.line
		}
		r.fault(line, "%v", err)
	}
	r.flushRowNotes()
	slices.SortStableFunc(r.Faults[faultsBefore:], func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
}

// A lineError is an error that stops the reading of a file at a known line.
type lineError struct {
	error
	line int
}

func errorAt(line int, err error) error { return lineError{error: err, line: line} }

func (r *reader) fault(line int, format string, args ...any) {
	if r.hasTooManyFaults() {
		return
	}
	message := fmt.Sprintf(format, args...)
	if len(r.Faults) == maxFaults {
		message = fmt.Sprintf("there are more than %d errors, so the remaining errors are not listed", maxFaults)
	}
	r.Faults = append(r.Faults, Fault{File: r.file, Line: line, Message: message})
}

func (r *reader) hasTooManyFaults() bool { return len(r.Faults) > maxFaults }

func (r *reader) note(format string, args ...any) {
	r.Notes = append(r.Notes, r.file+": "+fmt.Sprintf(format, args...))
}

// addItem validates the fields of one item, and adds the item to the sale. The fields may come from YAML, JSON or a
// table.
func (r *reader) addItem(f *fields) {
	if f.refuseClippedValues() {
		return
	}
	faultsBefore := len(r.Faults)
	item := wire.NewItem{
		SKU:           f.text("sku", required),
		Name:          singleSpaced(f.text("name", optional)),
		Stock:         f.count("stock", required),
		LimitPerBuyer: f.count("limit_per_buyer", optional),
		Paused:        f.flag("paused"),
		Pools:         r.poolsOf(f),
		Price:         f.price("price", required),
		RegularPrice:  f.price("regular_price", optional),
		ImageURL:      f.text("image_url", optional),
		Metadata:      wire.TextsOf(f.metadata),
	}
	if item.RegularPrice == item.Price { // the item is not reduced
		item.RegularPrice = 0
	}
	// Skip the item's validation if a field could not be read, because the validation would report the same errors
	// again.
	if len(r.Faults) == faultsBefore {
		if _, err := item.Item(); err != nil {
			r.fault(f.line, "%v", err)
		}
	}
	if first, seen := r.skus[item.SKU]; seen && item.SKU != "" {
		r.fault(f.line, "sku %.300q is already used in %s, line %d; each item needs its own SKU",
			item.SKU, first.file, first.line)
	} else {
		r.skus[item.SKU] = position{file: r.file, line: f.line}
	}
	if len(r.Faults) > faultsBefore {
		item.Pools, item.Metadata = nil, nil // these two fields may be very large
	} else if item.Price == 0 {
		r.noteRow(f.line, "the price is 0, so buyers get the item for free")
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
