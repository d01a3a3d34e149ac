package salefile

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"doorbuster/internal/wire"
)

const (
	// maxUnpacked limits the total size of the parts that are read. A "part" is one file in the workbook's archive.
	maxUnpacked = 16 << 20
	maxParts    = 20_000
	maxSheets   = 100

	workbookPart      = "xl/workbook.xml"
	relationshipsPart = "xl/_rels/workbook.xml.rels"
	stringsPart       = "xl/sharedstrings.xml"
)

var (
	sheetPart    = regexp.MustCompile(`^xl/worksheets/[^/]+\.xml$`)
	settingParts = []string{"[content_types].xml", "_rels/.rels", workbookPart, relationshipsPart, "xl/styles.xml"}

	errTooManySheets = fmt.Errorf("a workbook can have at most %d sheets; "+
		"copy the items into a new workbook", maxSheets)
)

type workbook struct {
	file   *excelize.File
	sheets []*sheet
}

// workbookParts returns the [neededParts] of an .xlsx workbook. It does not unpack the parts.
func workbookParts(content []byte) (map[string]*zip.File, error) {
	// The ZIP reader needs memory for each entry in the archive's directory. Each entry starts with this signature.
	if bytes.Count(content, []byte("PK\x01\x02")) > maxParts {
		return nil, fmt.Errorf("the archive contains more than %d files; copy the items into a new workbook", maxParts)
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, damaged(err)
	}
	return neededParts(archive)
}

func unpackedSize(parts map[string]*zip.File) (size int) {
	for _, part := range parts {
		size += int(min(part.UncompressedSize64, maxUnpacked))
	}
	return size
}

// openWorkbook opens an .xlsx workbook. The caller must close the workbook's file.
//
// The library excelize loads every part that it gets, and a small part can need a lot of memory. So the library gets
// only the parts that are needed to read the cells, and only after a [scanner] has checked these parts.
func openWorkbook(parts map[string]*zip.File) (*workbook, error) {
	layouts, err := scanParts(parts)
	if err != nil {
		return nil, err
	}
	paths, err := sheetPaths(parts[relationshipsPart])
	if err != nil {
		return nil, damaged(err)
	}
	file, err := openParts(parts)
	if err != nil {
		return nil, damaged(err)
	}
	if len(file.WorkBook.Sheets.Sheet) > maxSheets {
		return nil, errors.Join(errTooManySheets, file.Close())
	}
	book := &workbook{file: file}
	formats := numberFormatsOf(file)
	calculation := file.WorkBook.CalcPr
	neverCalculated := calculation != nil && wire.Or(calculation.FullCalcOnLoad, false)
	for _, entry := range file.WorkBook.Sheets.Sheet {
		layout, hasCells := layouts[paths[entry.ID]]
		if !hasCells {
			continue // the sheet contains only a chart
		}
		book.sheets = append(book.sheets, &sheet{
			sheetLayout:     layout,
			file:            file,
			name:            entry.Name,
			hidden:          entry.State != "" && entry.State != "visible",
			formats:         formats,
			neverCalculated: neverCalculated,
		})
	}
	return book, nil
}

// partName returns the form of a part's name in which names are compared.
func partName(name string) string { return strings.ToLower(strings.ReplaceAll(name, `\`, "/")) }

// neededParts returns the parts that are needed to read the cells, by [partName]. Pictures are not needed, for example.
func neededParts(archive *zip.Reader) (map[string]*zip.File, error) {
	parts := map[string]*zip.File{}
	// The ZIP reader returns an error if a part is larger than its declared size, so the declared sizes can be trusted.
	var unpacked uint64
	for _, part := range archive.File {
		name := partName(part.Name)
		if name != stringsPart && !slices.Contains(settingParts, name) && !sheetPart.MatchString(name) {
			continue
		}
		parts[name] = part
		unpacked += min(max(part.UncompressedSize64, part.CompressedSize64), maxUnpacked+1)
		if len(parts) > maxSheets+len(settingParts)+1 {
			return nil, errTooManySheets
		}
	}
	switch {
	case parts[workbookPart] == nil || parts[relationshipsPart] == nil:
		return nil, unsupportedFormat(describeArchive(archive))
	case unpacked > maxUnpacked:
		return nil, fmt.Errorf("the workbook's sheets are larger than the limit of %d MiB when they are unpacked; "+
			"remove the sheets and columns that this sale does not need, or save the table as CSV", maxUnpacked>>20)
	}
	return parts, nil
}

// describeArchive names the format of a ZIP archive that is not an .xlsx workbook.
func describeArchive(archive *zip.Reader) string {
	for _, part := range archive.File {
		switch name := partName(part.Name); {
		case name == "content.xml":
			return "an OpenDocument file, such as .ods"
		case strings.HasSuffix(name, ".iwa") || path.Base(name) == "index.zip":
			return "an Apple Numbers file (.numbers)"
		case name == "xl/workbook.bin":
			return "a binary Excel workbook (.xlsb)"
		}
	}
	return "a ZIP archive that is not an .xlsx workbook"
}

// sheetPaths returns the [partName] of each sheet, by the ID that the workbook uses for the sheet.
func sheetPaths(relationships *zip.File) (map[string]string, error) {
	content, err := relationships.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	var list struct {
		Entries []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	err = xml.NewDecoder(content).Decode(&list)
	paths := map[string]string{}
	for _, entry := range list.Entries {
		target, isAbsolute := strings.CutPrefix(partName(entry.Target), "/")
		if !isAbsolute {
			target = path.Join("xl", target)
		}
		paths[entry.ID] = target
	}
	return paths, err
}

// openParts gives the library a new archive that contains only the given parts.
func openParts(parts map[string]*zip.File) (*excelize.File, error) {
	size := 0
	for _, part := range parts {
		const headers = 1 << 10
		size += int(part.CompressedSize64) + headers
	}
	packed := bytes.NewBuffer(make([]byte, 0, size))
	archive := zip.NewWriter(packed)
	for _, part := range parts {
		if err := archive.Copy(part); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	// With equal limits, the library writes no temporary files.
	return excelize.OpenReader(packed, excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked})
}
