package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"strconv"
	"time"

	"doorbuster/shop/door"
	"doorbuster/shop/theme"

	"github.com/go-json-experiment/json"
)

//go:embed pages shop.js
var files embed.FS

// A renderer turns the templates and a theme into pages.
type renderer struct {
	theme     *theme.Theme
	templates *template.Template
	assets    map[string]asset
}

// An asset is a file that browsers load, such as the style sheet.
type asset struct {
	content []byte
	version string
}

func newRenderer(t *theme.Theme) (*renderer, error) {
	r := &renderer{theme: t, assets: map[string]asset{}}
	script, err := files.ReadFile("shop.js")
	if err != nil {
		return nil, err
	}
	contents := maps.Clone(t.Assets)
	contents["shop.js"] = script
	for name, content := range contents {
		r.assets[name] = asset{content: content, version: fmt.Sprintf("%.6x", sha256.Sum256(content))}
	}
	kitWords, err := json.Marshal(t.Kit)
	if err != nil {
		return nil, err
	}
	r.templates, err = template.New("").Funcs(template.FuncMap{
		"text":     t.Text,
		"time":     func(text string) string { return t.Time(door.Time(text)) },
		"asset":    func(name string) string { return "/theme/" + name + "?v=" + r.assets[name].version },
		"theme":    func() *theme.Theme { return t },
		"kitWords": func() string { return string(kitWords) },
	}).ParseFS(files, "pages/*.html")
	return r, err
}

// A page contains what every page shows around its content.
type page struct {
	Title    string
	SignedIn bool
	Address  string // if this is set, the page names the buyer and has a button to sign out
	Reloads  bool   // true if the page reloads itself after some seconds
}

func (s *site) pageFor(r *http.Request, title string) page {
	return page{Title: title, SignedIn: s.Desk.Decode(s.cookie(r)).Address != ""}
}

// render returns the HTML of a page. The template gets the content in the field "Content".
func render[Content any](r *renderer, name string, p page, content Content) []byte {
	var html bytes.Buffer
	data := struct {
		page
		Content Content
	}{p, content}
	if err := r.templates.ExecuteTemplate(&html, name+".html", data); err != nil {
		panic(err) // the templates are part of the program, so an error is a bug
	}
	return html.Bytes()
}

func send(w http.ResponseWriter, status int, html []byte) {
	sendAs(w, status, "text/html; charset=utf-8", html)
}

func sendAs(w http.ResponseWriter, status int, mediaType string, body []byte) {
	w.Header()["Content-Type"] = []string{mediaType}
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the browser has disconnected
}

func (s *site) sendAsset(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("file")
	a, found := s.assets[name]
	if !found {
		return errNotFound
	}
	w.Header().Set("Cache-Control", "public, max-age=300")
	if r.URL.Query().Get("v") == a.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("ETag", `"`+a.version+`"`)
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(a.content))
	return nil
}

func (s *site) showLegalPage(w http.ResponseWriter, r *http.Request) error {
	for _, legal := range s.Theme.Legal {
		if legal.Name == r.PathValue("name") {
			send(w, http.StatusOK, render(s.renderer, "legal", s.pageFor(r, legal.Title), legal.Content))
			return nil
		}
	}
	return errNotFound
}
