package pretend

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"slices"
	"strings"

	"doorbuster/internal/money"
)

//go:embed pages.html
var pagesText string

var pages = template.Must(template.New("").Funcs(template.FuncMap{
	"money": func(minor int64, currency string) string { return money.Format(minor, strings.ToUpper(currency)) },
}).Parse(pagesText))

func show[T any](w http.ResponseWriter, name string, data T) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	_ = pages.ExecuteTemplate(w, name, data) // fails only if the browser has disconnected
}

func (s *Stripe) showPage(w http.ResponseWriter, r *http.Request) {
	show(w, "payment", s.Session(r.PathValue("id")))
}

func (s *Stripe) submitPage(w http.ResponseWriter, r *http.Request) {
	id, field := r.PathValue("id"), r.PostFormValue
	s.Pay(
		id,
		Payer{field("card"), field("name"), field("street"), field("postal_code"), field("city"), field("country")},
	)
	if session := s.Session(id); session.Status == "complete" {
		http.Redirect(w, r, session.SuccessURL, http.StatusSeeOther)
		return
	}
	s.showPage(w, r)
}

// Route adds the inbox's pages.
func (in *Inbox) Route(mux *http.ServeMux) {
	mux.HandleFunc("GET /inbox", func(w http.ResponseWriter, _ *http.Request) {
		mails := in.Mails()
		slices.Reverse(mails)
		show(w, "inbox", mails[:min(len(mails), 50)])
	})
	mux.HandleFunc("GET /inbox/{number}", func(w http.ResponseWriter, r *http.Request) {
		for _, m := range in.Mails() {
			if fmt.Sprint(m.Number) == r.PathValue("number") {
				w.Header().Set("Content-Type", "text/html; charset=utf-8")
				_, _ = io.WriteString(w, m.HTML) // fails only if the browser has disconnected
				return
			}
		}
		http.NotFound(w, r)
	})
}
