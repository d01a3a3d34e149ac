// Package theme contains the shop's look and texts. The files of an optional folder replace the built-in files.
package theme

import (
	"embed"
	"errors"
	"fmt"
	"html"
	htmltemplate "html/template"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	texttemplate "text/template"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

//go:embed builtin
var builtin embed.FS

// maxSize limits the total size of a theme folder, because all files are kept in memory.
const maxSize = 20 << 20

// Theme is the look and the texts of one shop.
type Theme struct {
	Words
	Name, URL string
	// Assets contains the files that browsers load, by their path in the theme folder.
	Assets map[string][]byte
	Logo   string
	Legal  []LegalPage

	mailText *texttemplate.Template
	mailHTML *htmltemplate.Template
}

// LegalPage is a page that the footer links to, such as the terms of sale.
type LegalPage struct {
	Name, Title string
	Content     htmltemplate.HTML
}

// Load reads the built-in theme, and then the given folder unless its name is empty.
func Load(folder, name, address string) (*Theme, error) {
	t := &Theme{Name: name, URL: address, Assets: map[string][]byte{}}
	defaults, err := fs.Sub(builtin, "builtin")
	if err != nil {
		return nil, err
	}
	if err := t.readFolder(defaults); err != nil || folder == "" {
		return t, err
	}
	if _, err := os.ReadDir(folder); err != nil {
		return nil, fmt.Errorf("DOORBUSTER_SHOP_THEME: %w", err)
	}
	if err := t.readFolder(os.DirFS(folder)); err != nil {
		return nil, fmt.Errorf("DOORBUSTER_SHOP_THEME: %w", err)
	}
	// A template can have an error that shows only when the template runs.
	sample := t.NewMail("confirmed", "/")
	sample.Code, sample.Order, sample.Lines, sample.Address = "0", "0", []Line{{}}, []string{""}
	if _, _, err := t.RenderMail(sample); err != nil {
		return nil, fmt.Errorf("DOORBUSTER_SHOP_THEME: %w", err)
	}
	return t, nil
}

func (t *Theme) readFolder(files fs.FS) error {
	size := int64(0)
	var read func(folder string) error
	read = func(folder string) error {
		entries, err := fs.ReadDir(files, folder)
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if isIgnored(entry.Name()) {
				continue
			}
			info, err := fs.Stat(files, name) // unlike entry.Info, this follows a symbolic link
			switch {
			case err != nil:
			case info.IsDir():
				err = read(name)
			case size+info.Size() > maxSize:
				err = fmt.Errorf("the folder's files have more than %d MiB", maxSize>>20)
			default:
				size += info.Size()
				err = t.readFile(files, name)
			}
			if err != nil {
				return err
			}
		}
		return err
	}
	return read(".")
}

// isIgnored reports whether a file is a note for people, or was made by the operating system or an editor.
func isIgnored(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "readme") || strings.HasSuffix(name, "~") ||
		name == "thumbs.db" || name == "desktop.ini"
}

var legalName = regexp.MustCompile(`^legal/([a-z0-9_-]+)\.html$`)

func (t *Theme) readFile(files fs.FS, name string) error {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	switch lower := strings.ToLower(name); {
	case strings.HasPrefix(name, "assets/"):
		t.Assets[name] = content
	case lower == "style.css" || lower == "custom.css":
		t.Assets[lower] = content
	case lower == "logo.svg" || lower == "logo.png":
		t.Assets[lower], t.Logo = content, lower
	default:
		err = t.readText(lower, content)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (t *Theme) readText(name string, content []byte) error {
	content, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content)
	legal := legalName.FindStringSubmatch(name)
	switch {
	case name != "words.yml" && name != "mail.txt" && name != "mail.html" && legal == nil:
		return errors.New("a theme can contain only style.css, custom.css, logo.svg, logo.png, words.yml, mail.txt, " +
			"mail.html, legal/NAME.html and the folder assets")
	case err != nil:
		return errors.New("the file must be saved as UTF-8")
	case name == "words.yml":
		err = t.read(content)
	case name == "mail.txt":
		t.mailText, err = texttemplate.New(name).Parse(string(content))
	case name == "mail.html":
		t.mailHTML, err = htmltemplate.New(name).Parse(string(content))
	default:
		err = t.readLegalPage(legal[1], string(content))
	}
	return err
}

var heading = regexp.MustCompile(`(?is)<h1[^>]*>([^<]+)</h1>`)

// readLegalPage adds or replaces a page. An empty file removes the built-in page of the same name.
func (t *Theme) readLegalPage(name, content string) error {
	t.Legal = slices.DeleteFunc(t.Legal, func(p LegalPage) bool { return p.Name == name })
	if strings.TrimSpace(content) == "" {
		return nil
	}
	title := heading.FindStringSubmatch(content)
	if title == nil {
		return errors.New("the page needs a plain heading such as <h1>Terms</h1>, which also names it in the footer")
	}
	t.Legal = append(
		t.Legal,
		LegalPage{Name: name, Title: html.UnescapeString(title[1]), Content: htmltemplate.HTML(content)},
	)
	return nil
}
