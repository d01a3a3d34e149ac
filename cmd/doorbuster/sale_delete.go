package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"doorbuster/cmd/doorbuster/client"
)

//nolint:lll // A struct tag cannot be split across lines.
type deleteCommand struct {
	OneSale
	Confirm string `placeholder:"SLUG" help:"To delete a closed sale that has orders, you must confirm by giving the sale's slug again in this flag. The sale's orders and payments are deleted too"`
}

func (c *deleteCommand) Run(ctx context.Context) error {
	path := client.Path("sales", c.Sale) + "?confirm=" + url.QueryEscape(c.Confirm)
	nothing, err := client.Call[struct{}](ctx, c.Remote.client(), client.Request{Method: http.MethodDelete, Path: path})
	return show(c.Remote, nothing, err, func(struct{}) { fmt.Printf("%s was deleted.\n", c.Sale) })
}
