package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"doorbuster/cmd/doorbuster/client"
	"doorbuster/internal/wire"
)

// remote is the settings of every command that calls the admin API.
type remote struct {
	AdminURL string `env:"DOORBUSTER_ADMIN_URL" default:"http://127.0.0.1:8081" help:"Where the admin listener is"`
	AdminKey string `env:"DOORBUSTER_ADMIN_KEY,DOORBUSTER_VIEWER_KEY" placeholder:"KEY" help:"The admin key or, for reading, the viewer key"`
	JSON     bool   `help:"Print JSON, for scripts"`
}

func (r remote) client() client.Client {
	c := client.Client{URL: r.AdminURL, Key: strings.TrimSpace(r.AdminKey), Operator: os.Getenv("USER")}
	if !strings.Contains(c.URL, "://") {
		c.URL = "http://" + c.URL
	}
	return c
}

// show prints a call's document: as JSON if that was asked for, or else for people.
func show[T any](r remote, document T, err error, forPeople func(T)) error {
	switch {
	case err != nil:
		return err
	case r.JSON:
		return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), document)
	}
	forPeople(document)
	return nil
}

// table prints rows in columns.
func table(rows ...[]string) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(wire.Each(row, plain), "\t"))
	}
	_ = w.Flush() // there is nowhere else to say that the output is closed
}

// plain keeps text from steering the terminal, or turning its lines around.
func plain(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// The exit codes.
const (
	exitFailed      = 1 // the server refused, or a check found a problem
	exitUsage       = 2 // the command line or a file is wrong
	exitKey         = 3 // the key is wrong, or may not do this
	exitUnreachable = 4 // no answer, so the outcome is unknown
)

// badInput is a fault in what the user gave, found before anything was changed.
type badInput struct{ error }

// badKey is the refusal of a key other than the admin key.
type badKey struct{ error }

func unknownOutcome(err error) bool {
	problem, refused := errors.AsType[*wire.Problem](err)
	return errors.Is(err, client.ErrUnreachable) || refused && problem.Status == http.StatusServiceUnavailable
}

// explain returns an error's message and its exit code.
func explain(err error) (string, int) {
	problem, refused := errors.AsType[*wire.Problem](err)
	switch {
	case errors.As(err, new(badInput)):
		return err.Error(), exitUsage
	case errors.As(err, new(badKey)):
		return plain(err.Error()), exitKey
	case unknownOutcome(err):
		return plain(err.Error()), exitUnreachable
	case refused && problem.Status == http.StatusUnauthorized:
		return "the server does not accept the key; check DOORBUSTER_ADMIN_KEY, and that DOORBUSTER_ADMIN_URL is the admin listener", exitKey
	case refused && problem.Status == http.StatusForbidden:
		return plain(err.Error()), exitKey
	case refused:
		return plain(err.Error()) + " (" + string(problem.Code) + ")", exitFailed
	}
	return err.Error(), exitFailed
}
