package theme

import (
	"errors"
	"strings"
)

// Mail is the content of one mail. The templates mail.txt and mail.html can use all of its fields.
type Mail struct {
	Kind                        string // such as "code" or "won"
	ShopName, ShopURL, Language string
	Subject, Heading            string
	Paragraphs                  []string
	Code                        string // the sign-in code; empty in all other mails
	Button, Link                string
	Lines                       []Line
	AddressLabel                string
	Address                     []string
	OrderLabel, Order           string
	Notes                       []string // small print
	Footer                      string
}

// NewMail returns a mail with the texts for the given kind. Its button leads to the given path of the shop. The further
// arguments fill the placeholders, as in [Words.Text].
func (t *Theme) NewMail(kind, path string, values ...string) Mail {
	values = append(values, "shop", t.Name)
	text := func(part string) string { return t.Text("mail_"+kind+"_"+part, values...) }
	return Mail{
		Kind:         kind,
		ShopName:     t.Name,
		ShopURL:      t.URL,
		Language:     t.Text("language"),
		Subject:      text("subject"),
		Heading:      text("heading"),
		Paragraphs:   strings.Split(strings.TrimSpace(text("text")), "\n"),
		Button:       text("button"),
		Link:         t.URL + path,
		AddressLabel: t.Text("ships_to"),
		OrderLabel:   t.Text("order_number"),
		Footer:       t.Text("mail_footer", values...),
	}
}

// RenderMail returns the mail as plain text and as HTML.
func (t *Theme) RenderMail(m Mail) (text, html string, err error) {
	var plain, markup strings.Builder
	err = errors.Join(t.mailText.Execute(&plain, m), t.mailHTML.Execute(&markup, m))
	return plain.String(), markup.String(), err
}
