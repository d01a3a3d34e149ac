package salefile

import (
	"archive/zip"
	"errors"
	"fmt"
	"strings"
)

// readWorkbook adds the items of an .xlsx workbook to the sale. Exactly one visible sheet must contain a table of
// items.
func (r *reader) readWorkbook(parts map[string]*zip.File) error {
	book, err := openWorkbook(parts)
	if err != nil {
		return err
	}
	defer book.file.Close()

	var best *table
	var withItems, hidden []string
	for _, s := range book.sheets {
		if s.hidden {
			hidden = append(hidden, fmt.Sprintf("%.40q", s.name))
			continue
		}
		t, err := r.findSheetHeader(s)
		if err != nil {
			return fmt.Errorf("in the sheet %.40q: %w", s.name, err)
		}
		if t != nil && t.hasSKUAndPrice {
			withItems = append(withItems, fmt.Sprintf("%.40q", s.name))
		}
		if t != nil && t.hasBetterHeaderThan(best) {
			best = t
		}
	}
	switch {
	case len(withItems) > 1:
		return fmt.Errorf("more than one sheet has a table of items: %s; "+
			"hide or delete the sheets that this sale does not need", strings.Join(withItems, ", "))
	case best == nil && len(hidden) > 0:
		return fmt.Errorf("no visible sheet has a table of items; Doorbuster does not read the hidden sheets (%s); "+
			"show the sheet with the items, or add the headings sku, price and stock", strings.Join(hidden, ", "))
	case best == nil:
		return fmt.Errorf("the workbook has no table of items: %w", errNoHeader)
	}
	if len(book.sheets) > 1 {
		r.note("the items are read from the sheet %.40q, and the other sheets are skipped", best.sheet.name)
	}
	return r.readTable(best, best.sheet.rows)
}

// findSheetHeader is like [reader.findHeader], for one sheet of a workbook.
func (r *reader) findSheetHeader(s *sheet) (*table, error) {
	if s.tooLarge != nil {
		return nil, s.tooLarge
	}
	t, err := r.findHeader(s.rows)
	if t != nil {
		t.sheet = s
	}
	return t, err
}

var errDamaged = errors.New("the workbook is damaged; open it in a spreadsheet program, and save it again")

// The function "damaged" returns the message for users about an error in a workbook's structure.
func damaged(cause error) error { return fmt.Errorf("%w (%.200s)", errDamaged, cause.Error()) }
