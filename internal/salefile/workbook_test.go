package salefile_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"doorbuster/internal/salefile"
	"doorbuster/internal/wire"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A testBook builds a workbook for a test.
type testBook struct {
	*excelize.File
	t *testing.T
}

const firstSheet = "Sheet1"

func newBook(t *testing.T, rows ...string) testBook {
	return testBook{File: excelize.NewFile(), t: t}.with(firstSheet, rows...)
}

// The method "with" fills a sheet. The cells of a row are separated by "|". As in a spreadsheet program, a cell that
// looks like a number is stored as a number, unless the cell starts with an apostrophe. "=" starts a formula.
func (b testBook) with(sheet string, rows ...string) testBook {
	_, err := b.NewSheet(sheet)
	check(b.t, err)
	for y, row := range rows {
		for x, text := range strings.Split(row, "|") {
			name := fmt.Sprintf("%c%d", 'A'+x, y+1)
			number, err := strconv.ParseFloat(text, 64)
			switch {
			case err == nil:
				check(b.t, b.SetCellFloat(sheet, name, number, -1, 64))
			case strings.HasPrefix(text, "="):
				check(b.t, b.SetCellFormula(sheet, name, text[1:]))
			case text != "":
				check(b.t, b.SetCellStr(sheet, name, strings.TrimPrefix(text, "'")))
			}
		}
	}
	return b
}

func (b testBook) format(cell, code string) testBook {
	style, err := b.NewStyle(&excelize.Style{CustomNumFmt: &code})
	check(b.t, err)
	check(b.t, b.SetCellStyle(firstSheet, cell, cell, style))
	return b
}

func (b testBook) content() string {
	content, err := b.WriteToBuffer()
	check(b.t, err)
	return content.String()
}

// zipOf returns a ZIP archive with the given files.
func zipOf(t *testing.T, files map[string]string) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, text := range files {
		file, err := archive.Create(name)
		check(t, err)
		_, err = io.WriteString(file, text)
		check(t, err)
	}
	check(t, archive.Close())
	return content.String()
}

// withParts returns a workbook in which some files of the archive are replaced. Apart from these files, the workbook
// has one row with the headings sku, price and stock.
func withParts(t *testing.T, replaced map[string]string) string {
	content := newBook(t, "sku|price|stock").content()
	archive, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	check(t, err)
	files := map[string]string{}
	for _, part := range archive.File {
		file, err := part.Open()
		check(t, err)
		text, err := io.ReadAll(file)
		check(t, err)
		files[part.Name] = string(text)
	}
	maps.Copy(files, replaced)
	return zipOf(t, files)
}

const (
	sheetFile   = "xl/worksheets/sheet1.xml"
	stringsFile = "xl/sharedStrings.xml"
	namespace   = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
)

// sheetXML returns a sheet that has the headings sku, price and stock, followed by the given XML.
func sheetXML(rows string) string {
	return `<worksheet` + namespace + `><sheetData><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c>` +
		`<c t="s"><v>2</v></c></row>` + rows + `</sheetData></worksheet>`
}

func withRows(t *testing.T, rows string) string {
	return withParts(t, map[string]string{sheetFile: sheetXML(rows)})
}

func TestAWorkbookIsReadLikeTheSameTableInCSV(t *testing.T) {
	book := newBook(t,
		"Spring drop",
		"",
		"SKU|Name|Price|Stock",
		"123|Tea, green|19.9|1000",
		"",
		"4006381333931|Pot|1299.5|5||a remark",
		"'007|Tin|4,50 €|'12",
		"4006381333948|Lid|0.30000000000000004|-2",
		"Total|||=SUM(D4:D8)",
	).format("A4", "00000").format("C4", "0").format("D4", `#,##0 "pcs"`).
		format("C6", `#,##0.00\ [$€-407];[Red]\-#,##0.00\ [$€-407]`).format("A8", "0.00E+00")
	check(t, book.MergeCell(firstSheet, "A1", "D1"))
	check(t, book.SetRowVisible(firstSheet, 7, false))
	got := read(t, settings, book.content())
	wantItems(t, got,
		wire.NewItem{SKU: "00123", Name: "Tea, green", Price: 1990, Stock: 1000},
		wire.NewItem{SKU: "4006381333931", Name: "Pot", Price: 129950, Stock: 5},
		wire.NewItem{SKU: "007", Name: "Tin", Price: 450, Stock: 12},
		wire.NewItem{SKU: "4006381333948", Name: "Lid", Price: 30})
	wantNote(t, got, "line 6: the cells to the right of the last heading are skipped")
	wantNote(t, got, "line 7: the row is hidden")
	wantNote(t, got, "line 9: skipped, because the row contains totals")
}

func TestThePointInAStoredNumberIsAlwaysADecimalPoint(t *testing.T) {
	book := newBook(t, "sku|price|stock", "tea|1.299|3").content()
	wantItems(t, read(t, saleIn("KWD"), book), wire.NewItem{SKU: "tea", Price: 1299, Stock: 3})
	wantFault(t, read(t, saleIn("JPY"), book), "must be a whole number")
	wantFault(t, read(t, settings, book), "more than 2 decimal places")
}

func TestACellThatWouldBeMisreadIsRefused(t *testing.T) {
	for _, c := range []struct{ row, cell, format, says string }{
		{"tea|19.9|3", "B2", `"$"#,##0.00`, `"$", which is not a known symbol for EUR`},
		{"tea|19.9|3", "B2", `0.00\ [$kr-41D]`, `"kr", which is not a known symbol for EUR`},
		{"tea|19.994|3", "B2", "0.00", "more than 2 decimal places"},
		{"tea|19.9|2.5", "C2", "0", "must be a whole number"},
		{"tea|46284|3", "B2", "d.m", "a date or a time"},
		{"46284|8|3", "A2", "mmm-yy", "a date or a time"},
		{"tea|0.2|3", "B2", "0%", "a percentage"},
		{"1234567890123450|8|3", "A2", "0", "removed some of its digits"},
		{"tea|=4*2|3", "B2", "0", "result is not saved"},
		{"tea|8|3|=1+1", "D2", "0", "result is not saved"},
	} {
		book := newBook(t, "sku|price|stock|limit", c.row).format(c.cell, c.format)
		wantFault(t, read(t, settings, book.content()), "line 2", c.says)
	}
}

func TestAFormulaIsReadAsItsSavedResult(t *testing.T) {
	book := withRows(t, `<row><c t="str"><f>"t"&amp;"ea"</f><v>tea</v></c><c><f>2.3*3</f><v>6.8999999999999995</v></c>`+
		`<c><f>1-1</f><v>0</v></c><c t="str"><f>""</f><v></v></c></row>`)
	wantItems(t, read(t, settings, book), wire.NewItem{SKU: "tea", Price: 690})
}

func TestAMergedCellAppliesToEachRowExceptForTheStock(t *testing.T) {
	book := newBook(t, "sku|name|size|price|stock|limit", "s|Cap|S|8|3|1", "m||M||4", "l|Hat||9")
	for _, column := range []string{"B", "D", "F"} {
		check(t, book.MergeCell(firstSheet, column+"2", column+"3"))
	}
	check(t, book.MergeCell(firstSheet, "E3", "E4"))
	got := readWith(t, settings, book.content(), salefile.Items{SkipIncomplete: true})
	wantItems(t, got,
		wire.NewItem{SKU: "s", Name: "Cap - S", Price: 800, Stock: 3, LimitPerBuyer: 1},
		wire.NewItem{SKU: "m", Name: "Cap - M", Price: 800, Stock: 4, LimitPerBuyer: 1})
	wantNote(t, got, "line 4: the stock cell is merged")
}

func TestExactlyOneVisibleSheetMustContainItems(t *testing.T) {
	book := newBook(t, "Read me first").with("Old", "sku|price|stock", "tea|9|1").
		with("New", "sku|price|stock", "tea|8|3")
	wantFault(t, read(t, settings, book.content()), `more than one sheet has a table of items: "Old", "New"`)

	check(t, book.SetSheetVisible("Old", false))
	got := read(t, settings, book.content())
	wantItems(t, got, wire.NewItem{SKU: "tea", Price: 800, Stock: 3})
	wantNote(t, got, `read from the sheet "New"`)

	check(t, book.SetSheetVisible("New", false))
	wantFault(t, read(t, settings, book.content()), `hidden sheets ("Old", "New")`)
	wantFault(t, read(t, settings, newBook(t).content()), "the workbook has no table of items")
}

func TestAFileInAnotherFormatIsRefusedWithTheCause(t *testing.T) {
	good := newBook(t, "sku|price|stock", "tea|8|3").content()
	encrypted, err := excelize.Encrypt([]byte(good), &excelize.Options{Password: "secret"})
	check(t, err)
	for says, content := range map[string]string{
		"encrypted with a password": string(encrypted),
		"such as .xls":              "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + strings.Repeat("\x00", 600),
		"such as .ods":              zipOf(t, map[string]string{"content.xml": ""}),
		"Apple Numbers":             zipOf(t, map[string]string{"Index/Document.iwa": ""}),
		".xlsb":                     zipOf(t, map[string]string{"xl/workbook.bin": ""}),
		"not an .xlsx workbook":     zipOf(t, map[string]string{"items.csv": ""}),
		"damaged":                   good[:len(good)/2],
	} {
		wantFault(t, read(t, settings, content), says)
	}
	wantFault(t, read(t, good, ""), "pass it to --items")
}

func TestADamagedSheetIsRefusedAndNotTruncated(t *testing.T) {
	const item = `<row><c><v>1</v></c><c><v>8</v></c><c><v>3</v></c></row>`
	for _, damage := range []string{
		`<row><c><v>2</c></row>`,
		`<row r="1"><c><v>2</v></c></row>`,
		`<row><c r="C3"><v>2</v></c><c r="A3"><v>2</v></c></row>`,
		`<row><c t="s"><v>99</v></c></row>`,
	} {
		wantFault(t, read(t, settings, withRows(t, item+damage)), "the workbook is damaged")
	}
}
