package main

import (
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

	"doorbuster/internal/client"
)

//nolint:lll // A struct tag cannot be split across lines.
type exportCommand struct {
	OneSale
	What   string `arg:"" optional:"" default:"orders" enum:"orders,lines,payments,shipments" help:"What to export: 'orders' (the default), 'lines' (one row for each item in an order), 'payments' or 'shipments' (the confirmed lines with their addresses, for the warehouse)"`
	Status string `help:"Export only the rows with this status, such as 'confirmed' for orders or 'refund_due' for payments"`
	Output string `short:"o" placeholder:"FILE" help:"The file to write, or '-' for standard output. The default name combines the sale's slug, the kind of export and the status, as in spring-orders-confirmed.csv"`
}

type exportResult struct {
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
	file := c.fileName()
	size, err := save(file, response.Body)
	return show(c.Remote, exportResult{File: file, Bytes: size}, err, printExported)
}

func (c *exportCommand) fileName() string {
	if c.Output != "" {
		return c.Output
	}
	name := c.Sale + "-" + c.What + "-" + c.Status
	return strings.TrimSuffix(name, "-") + ".csv"
}

func printExported(e exportResult) { fmt.Printf("Saved %s.\n", e.File) }

// The save function writes the download to a temporary file. When the download is complete, the temporary file gets its
// final name. So a failed download never leaves a partial export on disk.
func save(file string, from io.Reader) (size int64, err error) {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return 0, badInput{fmt.Errorf("%s is not a regular file", file)}
	}
	partial, err := os.CreateTemp(filepath.Dir(file), ".doorbuster-*.partial")
	if err != nil {
		return 0, badInput{fmt.Errorf("cannot write %s: %w", file, errors.Unwrap(err))}
	}
	defer os.Remove(partial.Name())
	size, err = download(partial, from)
	if err != nil {
		_ = partial.Close() // the temporary file is about to be deleted
		return 0, err
	}
	if err := partial.Close(); err != nil {
		return 0, err
	}
	return size, os.Rename(partial.Name(), file)
}

func download(to io.Writer, from io.Reader) (int64, error) {
	bar := newProgressBar(-1, "exporting", progressbar.OptionShowBytes(true))
	defer bar.Finish()
	n, err := io.Copy(io.MultiWriter(to, bar), from)
	if err != nil {
		return n, fmt.Errorf("the download of the export was interrupted (%w): %w", client.ErrUnreachable, err)
	}
	return n, nil
}
