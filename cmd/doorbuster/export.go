package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/schollz/progressbar/v3"

	"doorbuster/cmd/doorbuster/client"
)

type exportCommand struct {
	OneSale
	What   string `arg:"" optional:"" default:"orders" enum:"orders,payments" help:"orders or payments"`
	Status string `help:"Only those in this status"`
	Output string `short:"o" placeholder:"FILE" help:"Named after the sale, the kind and the status unless given; - is standard output"`
}

type exported struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
}

func (c *exportCommand) Run(ctx context.Context) error {
	path := client.Path("sales", c.Sale, c.What+".csv") + "?status=" + url.QueryEscape(c.Status)
	response, err := c.Remote.client().Open(ctx, client.Request{Method: http.MethodGet, Path: path})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if c.Output == "-" {
		_, err := download(os.Stdout, response.Body)
		return err
	}

	// The file gets its name only once it is whole.
	saved := exported{File: cmp.Or(c.Output, strings.TrimSuffix(c.Sale+"-"+c.What+"-"+c.Status, "-")+".csv")}
	if info, err := os.Stat(saved.File); err == nil && !info.Mode().IsRegular() {
		return badInput{fmt.Errorf("%s is not a plain file", saved.File)}
	}
	partial, err := os.CreateTemp(filepath.Dir(saved.File), ".doorbuster-*.partial")
	if err != nil {
		return badInput{fmt.Errorf("cannot write %s: %w", saved.File, errors.Unwrap(err))}
	}
	defer os.Remove(partial.Name())
	saved.Bytes, err = download(partial, response.Body)
	if err = cmp.Or(err, partial.Close()); err == nil {
		err = os.Rename(partial.Name(), saved.File)
	}
	return show(c.Remote, saved, err, func(e exported) { fmt.Printf("Saved %s.\n", e.File) })
}

func download(to io.Writer, from io.Reader) (int64, error) {
	bar := newBar(-1, "exporting", progressbar.OptionShowBytes(true))
	defer bar.Finish()
	n, err := io.Copy(io.MultiWriter(to, bar), from)
	if err != nil {
		return n, fmt.Errorf("the export broke off, with %w for the rest: %w", client.ErrUnreachable, err)
	}
	return n, nil
}
