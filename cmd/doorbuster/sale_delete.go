package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"doorbuster/internal/client"
)

//nolint:lll // A struct tag cannot be split across lines.
type deleteCommand struct {
	OneSale
	Confirm string `placeholder:"SLUG" help:"The sale's slug again, as a confirmation. This flag is required to delete a closed sale that has orders. The sale's orders and payments are deleted too"`
}

func (c *deleteCommand) Run(ctx context.Context) error {
	path := client.Path("sales", c.Sale) + "?confirm=" + url.QueryEscape(c.Confirm)
	nothing, err := client.Call[struct{}](ctx, c.Remote.client(), client.Request{Method: http.MethodDelete, Path: path})
	return show(c.Remote, nothing, err, func(struct{}) { fmt.Printf("%s was deleted.\n", c.Sale) })
}
