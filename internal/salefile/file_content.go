package salefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// These are the first bytes of a ZIP archive and of a Microsoft "compound file". An .xlsx workbook is a ZIP archive.
// An .xls workbook and an encrypted .xlsx workbook are compound files.
const (
	zipSignature      = "PK\x03\x04"
	compoundSignature = "\xd0\xcf\x11\xe0"
)

// signatureOf returns the first four bytes of the file, and does not consume these bytes.
func signatureOf(file *bufio.Reader) (string, error) {
	signature, err := file.Peek(len(zipSignature))
	if errors.Is(err, io.EOF) {
		return "", nil
	}
	return string(signature), err
}

// readItemFile adds the items of a CSV file or a workbook to the sale. The content decides the format, because the
// admin API does not receive the file's name.
func (r *reader) readItemFile(file io.Reader) error {
	buffered := bufio.NewReader(file)
	signature, err := signatureOf(buffered)
	if err != nil {
		return err
	}
	if signature != zipSignature && signature != compoundSignature {
		text, err := readText(buffered, maxItemsFile)
		if err != nil {
			return err
		}
		return withEagerGC(len(text), func() error { return r.readCSV(text) })
	}
	content, err := readAtMost(buffered, maxItemsFile)
	if err != nil {
		return err
	}
	if signature == compoundSignature {
		return compoundFileError(content)
	}
	parts, err := workbookParts(content)
	if err != nil {
		return err
	}
	return withEagerGC(max(len(content), unpackedSize(parts)), func() error { return r.readWorkbook(parts) })
}

// compoundFileError explains why a compound file cannot be read.
func compoundFileError(content []byte) error {
	// An encrypted workbook contains a stream with the name "EncryptedPackage". The name is stored as UTF-16.
	const encrypted = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00"
	if bytes.Contains(content, []byte(encrypted)) {
		return errors.New("the workbook is encrypted with a password; save a copy that has no password")
	}
	return unsupportedFormat("in an old Microsoft Office format, such as .xls")
}

func unsupportedFormat(description string) error {
	return fmt.Errorf("the file is %s, which Doorbuster cannot read; save the table as .xlsx or as CSV", description)
}

// readSaleText returns the text of a sale's YAML or JSON file.
func readSaleText(file io.Reader) (string, error) {
	buffered := bufio.NewReader(file)
	signature, err := signatureOf(buffered)
	if err != nil {
		return "", err
	}
	if signature == zipSignature || signature == compoundSignature {
		return "", errors.New("a sale file must be YAML or JSON; if this file is a workbook, pass it to --items")
	}
	text, err := readText(buffered, maxSaleFile)
	return string(text), err
}

// readText returns the file's content as UTF-8, with all line endings converted to \n.
func readText(file io.Reader, maxSize int) ([]byte, error) {
	text, err := readAtMost(transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator)), maxSize)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return nil, errors.New(`the file is not UTF-8 text; save it as UTF-8 (in Excel, choose "CSV UTF-8")`)
	}
	// The line endings are converted in place, because each copy of a large file needs much memory.
	converted := text[:0]
	afterReturn := false
	for _, c := range text {
		switch {
		case c == '\r':
			converted = append(converted, '\n')
		case c != '\n' || !afterReturn:
			converted = append(converted, c)
		}
		afterReturn = c == '\r'
	}
	return converted, err
}

func readAtMost(file io.Reader, maxSize int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(file, int64(maxSize)+1))
	if len(content) > maxSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", maxSize>>20)
	}
	return content, err
}
